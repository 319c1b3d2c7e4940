#pragma once

#include <memory>

#include "pipeline/source.hpp"
#include "stages/video/frame_index.hpp"

namespace headrace::video {

/// What the survey of a file found. Its pieces share it.
struct VideoFile {
  InputId id;
  const Input* input;
  int stream;
  CodecParameters codec;
  bool is_sideways;
  /// What one decoder of it may hold.
  std::uint64_t decoder_bytes;
  /// Empty if the file must be decoded in one piece.
  FrameIndex index = {};
};

/// Decodes one run of a file that has an index.
std::unique_ptr<Piece> make_indexed_piece(const std::shared_ptr<const VideoFile>& file,
                                          FrameRun run);

/// Decodes a file from its start, and numbers the frames as they come.
std::unique_ptr<Piece> make_whole_piece(std::shared_ptr<const VideoFile> file,
                                        const Selection& selection);

}  // namespace headrace::video
