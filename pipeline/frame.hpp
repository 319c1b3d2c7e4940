#pragma once

#include <cstdint>
#include <span>

namespace headrace {

/// An input's place in the run's list of inputs.
using InputId = std::uint32_t;

/// Rows of 8-bit samples.
struct Plane {
  const std::uint8_t* data = nullptr;
  std::size_t width = 0;
  std::size_t height = 0;
  /// From the start of one row to the start of the next.
  std::size_t stride = 0;
};

/// A picture, as its decoder left it.
struct Frame {
  InputId input = 0;
  /// From 0 in each input, in display order. Frames that were left out keep their numbers.
  std::uint64_t number = 0;
  /// From the start of the input.
  double seconds = 0;
  /// As it is stored, before any turn that the file asks for.
  Plane luma = {};
  /// Whether black and white are 16 and 235, and not 0 and 255.
  bool limited_range = false;
};

}  // namespace headrace
