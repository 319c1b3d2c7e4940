#pragma once

#include "headrace/source.hpp"
#include "stages/video/frame_index.hpp"

namespace headrace::video {

inline Size displayed_size(const AVCodecParameters& codec, kernels::Turn turn) {
  const Size stored{static_cast<std::size_t>(codec.width), static_cast<std::size_t>(codec.height)};
  return turn.swapped ? Size{stored.height, stored.width} : stored;
}

/// What the survey of a file found. Its pieces share it.
struct VideoFile {
  InputId id;
  const SourceSetup* setup;
  int stream;
  CodecParameters codec;
  AVRational time_base;
  kernels::Turn turn;
  double seconds_per_frame;
  /// Empty if the file must be decoded in one piece.
  FrameIndex index = {};

  [[nodiscard]] const Input& input() const { return setup->inputs[id]; }

  /// Those of the run's stretch.
  [[nodiscard]] std::vector<FrameRun> runs(std::uint64_t least_frames) const {
    const auto [first, end] = setup->stretch.share_of(id, index.size());
    return cut_into_runs(index, {first, end}, least_frames);
  }

  /// Of its first frame, as displayed.
  [[nodiscard]] Size size() const { return displayed_size(*codec, turn); }

  [[nodiscard]] FrameFacts facts_of(const Frame& frame, const char* decoder) const {
    return {.input = id,
            .width = frame.picture.size().width,
            .height = frame.picture.size().height,
            .codec = avcodec_get_name(codec->codec_id),
            .decoder = decoder};
  }
};

}  // namespace headrace::video
