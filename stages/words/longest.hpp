#pragma once

#include <algorithm>
#include <vector>

#include "headrace/parts/archive.hpp"

namespace headrace::words {

/// The documents with the most bytes in a stretch of the inputs. Of equal ones, the earliest.
class Longest {
 public:
  static constexpr std::size_t most = 10;

  struct Entry {
    std::uint64_t input;
    /// From 1. In the stretch's first input, it counts from the start of the stretch.
    std::uint64_t line;
    std::uint64_t words;
    std::uint64_t chars;
    std::uint64_t bytes;
  };

  /// Its line counts from the last call of pass().
  void add(Entry entry) {
    if (entries_.size() == most && entry.bytes <= entries_.back().bytes) return;
    if (entry.input == last_input_) entry.line += last_lines_;
    entries_.insert(std::ranges::upper_bound(entries_, entry.bytes, std::greater(), &Entry::bytes),
                    entry);
    entries_.resize(std::min(most, entries_.size()));
  }

  /// Goes past so many lines of an input.
  void pass(std::uint64_t input, std::uint64_t lines) {
    last_lines_ = lines + (input == last_input_ ? last_lines_ : 0);
    last_input_ = input;
  }

  void merge(const Longest& later) {
    for (const Entry& entry : later.entries_) add(entry);
    if (later.last_input_ != none) pass(later.last_input_, later.last_lines_);
  }
  void save(StateWriter& out) const { out(entries_, last_input_, last_lines_); }
  void load(StateReader& in) { in(entries_, last_input_, last_lines_); }

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  static constexpr std::uint64_t none = UINT64_MAX;

  std::vector<Entry> entries_;
  std::uint64_t last_input_ = none;
  std::uint64_t last_lines_ = 0;
};

}  // namespace headrace::words
