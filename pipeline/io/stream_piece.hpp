#pragma once

#include <functional>
#include <memory>

#include "headrace/file_source.hpp"

namespace headrace {

/// Reads the streams of the inputs from `start` to before `end`, one after another and each to its
/// real end, whatever size it was listed with. Chunks end only where the source allows.
std::unique_ptr<Piece> make_stream_piece(const FileSource& source, Bookmark start, InputId end,
                                         std::function<std::unique_ptr<InputStream>(InputId)> open);

}  // namespace headrace
