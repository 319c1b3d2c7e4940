#include "kernels/video/thumbnail.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

namespace headrace::kernels {
namespace {

constexpr int cells = std::tuple_size_v<Thumbnail>;

/// Keeps noise in a flat picture from looking like change. In levels of gray.
constexpr int least_contrast = 8;

std::pair<std::size_t, std::size_t> pixels_of(std::size_t cell, std::size_t of, std::size_t size) {
  const std::size_t begin = cell * size / of;
  return {begin, std::max(begin + 1, (cell + 1) * size / of)};
}

/// The sum of the distances from the mean, which is rounded down.
int contrast(const Thumbnail& thumbnail) {
  const int mean = std::accumulate(thumbnail.begin(), thumbnail.end(), 0) / cells;
  int sum = 0;
  for (const int level : thumbnail) sum += std::abs(level - mean);
  return sum;
}

}  // namespace

Thumbnail make_thumbnail(const std::uint8_t* first_row, std::size_t width, std::size_t height,
                         std::size_t stride) {
  Thumbnail thumbnail{};
  std::vector<std::uint32_t> columns(width);
  std::uint32_t* const sums = columns.data();
  for (std::size_t row = 0; row < thumbnail_height; ++row) {
    const auto [top, bottom] = pixels_of(row, thumbnail_height, height);
    std::ranges::fill(columns, 0);
    for (std::size_t y = top; y < bottom; ++y) {
      for (std::size_t x = 0; x < width; ++x) sums[x] += first_row[(y * stride) + x];
    }
    for (std::size_t column = 0; column < thumbnail_width; ++column) {
      const auto [left, right] = pixels_of(column, thumbnail_width, width);
      const std::uint64_t area = (bottom - top) * (right - left);
      thumbnail[(row * thumbnail_width) + column] =
          static_cast<std::uint8_t>(std::accumulate(sums + left, sums + right, area / 2) / area);
    }
  }
  return thumbnail;
}

double unlikeness(const Thumbnail& a, const Thumbnail& b) {
  int difference = 0;
  for (std::size_t i = 0; i < a.size(); ++i) difference += std::abs(a[i] - b[i]);
  return 100.0 * difference / (contrast(a) + contrast(b) + (least_contrast * cells));
}

}  // namespace headrace::kernels
