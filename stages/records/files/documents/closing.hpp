#pragma once

#include "stages/records/files/documents/slicer.hpp"

namespace headrace::writing {

/// Encodes an open slice, now that the shapes of all values are known. Returns how many texts it
/// has guarded in CSV. Thread-safe.
std::uint64_t close_slice(Slice& slice, const Findings& findings, const Settings& settings);

/// Adds the whole records that the slices keep open to the shape. It uses all the workers.
void add_open_records(std::span<const Slice> slices, jsonl::ValueShape& shape);

/// JSON does not show which lists are vectors of 32-bit floats, so this copies that between shapes.
void copy_narrow_vectors(const jsonl::ValueShape& from, jsonl::ValueShape& to);

/// Adds a small slice of open records to the one before it, if both fit in `most_bytes`. A slice
/// becomes at least one page of each column, which for a tiny input is far larger than its records.
bool join_open_records(Slice& earlier, const Slice& later, std::uint64_t most_bytes);

}  // namespace headrace::writing
