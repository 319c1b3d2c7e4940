#pragma once

#include <map>
#include <mutex>

#include "stages/words/counter.hpp"

namespace headrace::words {

/// Puts keys in order: the most common first, and equal counts in byte order.
class Ranking {
 public:
  /// It keeps the first `top` keys, and all of them on disk if it is given a file. Neither has
  /// those under `min_count`.
  Ranking(std::size_t top, std::uint64_t min_count, SpillFile* for_all)
      : most_(top), min_count_(min_count), spill_(for_all) {}

  /// Thread-safe.
  void add(Counter::Tables tables);

  /// How many keys have each count.
  [[nodiscard]] const std::map<std::uint64_t, std::uint64_t>& spectrum() const { return spectrum_; }
  [[nodiscard]] const std::vector<std::pair<std::string, std::uint64_t>>& top() const {
    return top_;
  }
  /// Call it once.
  void for_all(std::uint64_t memory, const std::function<void(const Counted&)>& take);

 private:
  std::size_t most_;
  std::uint64_t min_count_;
  SpillFile* spill_;
  std::mutex mutex_;
  std::map<std::uint64_t, std::uint64_t> spectrum_;
  std::vector<std::pair<std::string, std::uint64_t>> top_;
  std::deque<Run> sorted_;
};

}  // namespace headrace::words
