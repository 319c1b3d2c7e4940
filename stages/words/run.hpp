#pragma once

#include <functional>
#include <vector>

#include "headrace/parts/spill_file.hpp"
#include "kernels/words/records.hpp"

namespace headrace::words {

using kernels::Counted;

/// Keys with their counts, on disk in the order in which they were added.
class Run {
 public:
  static constexpr std::size_t block_bytes = 64 << 10;

  explicit Run(SpillFile& file) : file_(&file) {}

  void add(const Counted& record);
  /// Writes what is still in memory. The others need that to have been done.
  void close();
  void append(Run&& later);

  [[nodiscard]] std::size_t blocks() const { return extents_.size(); }
  [[nodiscard]] std::uint64_t bytes() const;
  [[nodiscard]] std::uint64_t largest_block() const;
  /// Whole records, padded as a Key needs.
  Bytes read(std::size_t block, std::vector<std::uint8_t>& room) const;
  /// The same, after which the block is gone.
  Bytes take(std::size_t block, std::vector<std::uint8_t>& room) const;

  void save(StateWriter& out) const;
  void load(StateReader& in);
  /// In place of load().
  static void for_each_saved_block(StateReader& in, const std::function<void(Bytes)>& take);

 private:
  SpillFile* file_;
  std::vector<SpillFile::Extent> extents_;
  std::vector<std::uint8_t> recent_;
};

}  // namespace headrace::words
