#pragma once

#include "pipeline/io/input_stream.hpp"
#include "pipeline/io/range_piece.hpp"
#include "pipeline/io/records.hpp"

namespace headrace {

/// Gives, whole, the words or the lines that start within [begin, end) of a file.
std::unique_ptr<InputStream> open_range(std::shared_ptr<const LargeFile> file, std::uint64_t begin,
                                        std::uint64_t end, Cut cut);

}  // namespace headrace
