#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "headrace/parts/archive.hpp"
#include "headrace/parts/frame.hpp"

namespace headrace::video {

/// What `scene_cuts` keeps of a frame that may start or end a shot.
struct Moment {
  using Pixels = std::vector<std::uint8_t>;

  InputId input = 0;
  bool is_still = false;
  std::uint64_t frame = 0;
  double seconds = 0;
  double end_seconds = 0;
  /// For the contact sheet, in RGB. Null if there is none to make, or if no shot can start here.
  std::shared_ptr<const Pixels> preview = {};
  Size preview_size = {};

  static Moment of(const Frame& frame) {
    return {frame.input, frame.is_still, frame.number, frame.seconds,
            frame.seconds + frame.duration};
  }

  [[nodiscard]] bool is_in_sequence_with(const Moment& other) const {
    return is_still || input == other.input;
  }

  void save(StateWriter& out) const {
    out(input, is_still, frame, seconds, end_seconds, preview_size, preview ? *preview : Pixels());
  }
  void load(StateReader& in) {
    in(input, is_still, frame, seconds, end_seconds, preview_size);
    preview = std::make_shared<Pixels>(in.next<Pixels>());
    StateReader::require(std::max(preview_size.width, preview_size.height) <= most_pixels &&
                         preview->size() == 3 * preview_size.pixels() &&
                         std::abs(seconds) + std::abs(end_seconds) < 1e15);
  }
};

}  // namespace headrace::video
