#pragma once

#include <array>
#include <cstdint>

namespace headrace::kernels {

constexpr std::size_t thumbnail_width = 32;
constexpr std::size_t thumbnail_height = 18;

/// A picture of any shape, squeezed into a fixed grid.
using Thumbnail = std::array<std::uint8_t, thumbnail_width * thumbnail_height>;

/// Each cell is the rounded mean of its pixels. Cell i of n starts at pixel i * size / n, and has
/// at least one.
Thumbnail make_thumbnail(const std::uint8_t* first_row, std::size_t width, std::size_t height,
                         std::size_t stride);

/// How unlike two thumbnails are: their mean absolute difference, as a percentage of their
/// contrast. So dark footage and bright footage share one scale.
double unlikeness(const Thumbnail& a, const Thumbnail& b);

}  // namespace headrace::kernels
