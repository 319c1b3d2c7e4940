#pragma once

#include "headrace/parts/input_stream.hpp"
#include "headrace/parts/records.hpp"
#include "pipeline/io/mapped_file.hpp"
#include "pipeline/io/range_piece.hpp"

namespace headrace {

/// Gives, whole, the words or the lines that start within [begin, end) of a file. Large reads are
/// copied from `mapped` unless it is null, which fills pinned memory faster.
std::unique_ptr<InputStream> open_range(std::shared_ptr<const LargeFile> file,
                                        std::shared_ptr<MappedFile> mapped, std::uint64_t begin,
                                        std::uint64_t end, Cut cut);

}  // namespace headrace
