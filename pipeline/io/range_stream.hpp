#pragma once

#include "headrace/parts/input_stream.hpp"
#include "headrace/parts/records.hpp"
#include "pipeline/io/range_piece.hpp"

namespace headrace {

/// Gives, whole, the words or the lines that start within the range. If it `maps`, large reads are
/// copied from mapped pages, which fills pinned memory faster.
std::unique_ptr<InputStream> open_range(const FileRange& range, Cut cut, bool maps);

}  // namespace headrace
