// Opening a video's container, and finding out what its streams hold.
#pragma once

#include "headrace/data/input.hpp"
#include "stages/video/ffmpeg.hpp"

namespace headrace::video {

/// Throws InputError if the file is no video.
FormatContext open_container(const Input& input);

/// Reads some packets, which the container keeps, to complete the streams' parameters. Returns
/// whether an error was logged.
bool probe_streams(AVFormatContext& format);

/// A track of sound that starts too late for the probe at the start of its file.
struct LateSound {
  FormatContext format;
  /// It is null if the file has no sound at all.
  const AVStream* stream = nullptr;

  /// Reads the file up to its first sound, and probes it there.
  static LateSound of(const Input& input);
};

}  // namespace headrace::video
