#pragma once

#include <cstdint>

#include "headrace/parts/picture.hpp"

namespace headrace {

using kernels::Canvas;
using kernels::Picture;
using kernels::Plane;
using kernels::Size;

/// An input's place in the run's list of inputs.
using InputId = std::uint32_t;

/// A little more than 16K by 8K. A larger frame is refused before memory is taken for it.
constexpr std::uint64_t most_pixels = std::uint64_t{1} << 27;

struct Frame {
  InputId input = 0;
  /// From 0, in display order. Frames that were left out keep their numbers.
  std::uint64_t number = 0;
  double seconds = 0;
  /// Until the next frame, at the usual rate of the input.
  double duration = 0;
  /// Each video is a sequence of its own, while all the stills of a run are numbered as one.
  bool is_still = false;
  Picture picture = {};
  /// A source sets it if it decodes on the GPU. A transform passes it on.
  bool is_on_device = false;
};

/// What the frames of a stream are. It is the same for the whole run.
enum class Colour : std::uint8_t {
  as_decoded,  ///< Stages that analyse them see gray, and those that show them see colour.
  gray,
  rgb,
};

/// What is read of a stream's frames. Whoever makes them need give no more.
struct Views {
  bool gray = false;
  bool colour = false;

  [[nodiscard]] std::size_t bytes_per_pixel() const { return (gray ? 1 : 0) + (colour ? 3 : 0); }
};

}  // namespace headrace
