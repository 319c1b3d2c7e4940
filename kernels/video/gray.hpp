#pragma once

#include <algorithm>
#include <cstdint>

namespace headrace::kernels {

/// Stretches 16..235 to 0..255, as `ffmpeg -pix_fmt gray` does.
constexpr std::uint8_t gray_of_limited_luma(int luma) {
  return static_cast<std::uint8_t>(((std::clamp(luma, 16, 235) - 16) * 255 + 109) / 219);
}

/// The same as OpenCV's BGR2GRAY on every colour.
constexpr std::uint8_t gray_of_rgb(int red, int green, int blue) {
  return static_cast<std::uint8_t>((9798 * red + 19235 * green + 3735 * blue + 16384) >> 15);
}

}  // namespace headrace::kernels
