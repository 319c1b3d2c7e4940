// The gray and the RGB of a picture. The constexpr functions run on the GPU too.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/bytes.hpp"
#include "kernels/video/picture.hpp"

namespace headrace::kernels {

template <std::size_t Channels>
using Pixel = std::array<std::uint8_t, Channels>;

/// Stretches 16..235 to 0..255, as `ffmpeg -pix_fmt gray` does.
constexpr std::uint8_t gray_of_limited_luma(int luma) {
  return static_cast<std::uint8_t>(((std::clamp(luma, 16, 235) - 16) * 255 + 109) / 219);
}

/// The same as OpenCV's BGR2GRAY on every colour.
constexpr std::uint8_t gray_of_rgb(int red, int green, int blue) {
  return static_cast<std::uint8_t>((9798 * red + 19235 * green + 3735 * blue + 16384) >> 15);
}

/// From the shares of red and of blue in luma, by which each standard is defined.
Matrix matrix_of(double red, double blue, bool limited_range);

constexpr Pixel<3> rgb_of_yuv(const Matrix& matrix, int above_black, int cb, int cr) {
  const int base = (matrix.luma * above_black) + (1 << 15);
  const auto level = [base](int chroma) {
    return static_cast<std::uint8_t>(std::min(std::max((base + chroma) >> 16, 0), 255));
  };
  return {level(matrix.red_by_cr * (cr - 128)),
          level((matrix.green_by_cb * (cb - 128)) + (matrix.green_by_cr * (cr - 128))),
          level(matrix.blue_by_cb * (cb - 128))};
}

constexpr std::uint8_t stored_gray(const Picture& picture, std::size_t x, std::size_t y) {
  if (!picture.luma) {
    const std::uint8_t* const rgb = picture.rgb.at(x, y);
    return gray_of_rgb(rgb[0], rgb[1], rgb[2]);
  }
  const std::uint8_t luma = *picture.luma.at(x, y);
  return picture.limited_range ? gray_of_limited_luma(luma) : luma;
}

/// A pixel takes the chroma sample that covers it.
constexpr Pixel<3> stored_rgb(const Picture& picture, std::size_t x, std::size_t y) {
  if (picture.rgb) {
    const std::uint8_t* const rgb = picture.rgb.at(x, y);
    return {rgb[0], rgb[1], rgb[2]};
  }
  if (!picture.cb) {
    const std::uint8_t gray = stored_gray(picture, x, y);
    return {gray, gray, gray};
  }
  const std::size_t chroma_x = x >> picture.chroma_shift.width;
  const std::size_t chroma_y = y >> picture.chroma_shift.height;
  const std::uint8_t* const cb = picture.cb.at(chroma_x, chroma_y);
  return rgb_of_yuv(picture.matrix, *picture.luma.at(x, y) - (picture.limited_range ? 16 : 0), *cb,
                    picture.cr ? *picture.cr.at(chroma_x, chroma_y) : cb[1]);
}

/// The gray or the RGB at a displayed place.
template <std::size_t Channels>
constexpr Pixel<Channels> pixel_at(const Picture& picture, std::size_t x, std::size_t y) {
  const Size stored = picture.stored_size();
  std::size_t column = picture.turn.swapped ? y : x;
  std::size_t row = picture.turn.swapped ? x : y;
  if (picture.turn.mirrored_x) column = stored.width - 1 - column;
  if (picture.turn.mirrored_y) row = stored.height - 1 - row;
  if constexpr (Channels == 1) {
    return {stored_gray(picture, column, row)};
  } else {
    return stored_rgb(picture, column, row);
  }
}

/// Draws the picture upright, on a canvas of its displayed size.
void convert(const Picture& picture, const Canvas& canvas);

/// The picture's own plane if convert() would only copy that, and otherwise an empty one.
constexpr Plane ready_plane(const Picture& picture, std::size_t channels) {
  if (picture.turn != Turn{} || (channels == 1 && picture.limited_range)) return {};
  return channels == 1 ? picture.luma : picture.rgb;
}

namespace cuda {

void convert(Stream stream, const Picture& picture, const Canvas& canvas);

}  // namespace cuda
}  // namespace headrace::kernels
