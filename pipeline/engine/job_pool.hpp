#pragma once

#include <optional>
#include <vector>

#include "pipeline/engine/budget.hpp"
#include "pipeline/engine/job.hpp"

namespace headrace {

/// Hands out consecutive, aligned parts of a block of memory.
class Carver {
 public:
  explicit Carver(Buffer block) : rest_(block) {}

  /// Throws std::length_error if the block is used up.
  Buffer take(std::size_t size);
  std::vector<ChunkBuilder> take_builders(const std::vector<std::size_t>& sizes);

 private:
  Buffer rest_;
};

/// The size of a block from which the chunks and outputs of all the jobs can be carved.
std::size_t block_bytes(const Buffers& buffers);

std::vector<Job> carve_jobs(const Buffers& buffers, Carver& host_memory, bool may_borrow);

}  // namespace headrace
