#pragma once

#include <optional>

#include "stages/video/video_piece.hpp"

namespace headrace::video {

/// A piece for each run of a file that has an index. It tries the `fast` decoding first.
std::deque<std::unique_ptr<Piece>> make_indexed_pieces(const std::shared_ptr<const VideoFile>& file,
                                                       std::span<const FrameRun> runs,
                                                       const Decoding& reference,
                                                       const std::optional<Decoding>& fast);

}  // namespace headrace::video
