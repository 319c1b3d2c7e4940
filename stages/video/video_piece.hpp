#pragma once

#include <functional>
#include <memory>

#include "stages/video/decoder.hpp"
#include "stages/video/video_file.hpp"

namespace headrace::video {

struct Decoding {
  /// Called at the piece's first read.
  std::function<std::unique_ptr<Decoder>(const VideoFile&)> make_decoder;
  Needs needs;
};

/// Decodes one run of a file that has an index.
std::unique_ptr<Piece> make_indexed_piece(const std::shared_ptr<const VideoFile>& file,
                                          FrameRun run, const Decoding& decoding);

/// Decodes a file from its start, and numbers the frames as they come.
std::unique_ptr<Piece> make_whole_piece(std::shared_ptr<const VideoFile> file,
                                        const Selection& selection, const Decoding& decoding);

}  // namespace headrace::video
