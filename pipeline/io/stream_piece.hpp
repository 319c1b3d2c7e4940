#pragma once

#include <memory>

#include "pipeline/io/file_source.hpp"

namespace headrace {

/// Reads the inputs [first, end) one after another, each through the source's decoder and to its
/// real end, whatever size it was listed with.
std::unique_ptr<Piece> make_stream_piece(const FileSource& source, const Inputs& inputs,
                                         InputId first, InputId end);

}  // namespace headrace
