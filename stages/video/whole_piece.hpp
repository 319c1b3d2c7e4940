#pragma once

#include <optional>

#include "stages/video/video_piece.hpp"

namespace headrace::video {

/// Decodes a file from its start, and numbers the frames as they come. It tries the `fast` decoding
/// first.
std::unique_ptr<Piece> make_whole_piece(const std::shared_ptr<const VideoFile>& file,
                                        const Selection& selection, const Decoding& reference,
                                        const std::optional<Decoding>& fast);

}  // namespace headrace::video
