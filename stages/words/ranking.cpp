#include "stages/words/ranking.hpp"

#include <queue>
#include <unordered_map>

namespace headrace::words {
namespace {

/// How many from the front can be merged at once. Each takes its largest block of memory.
std::size_t runs_that_fit(const std::deque<Run>& runs, std::uint64_t memory) {
  std::size_t count = 0;
  for (std::uint64_t needed = 0; count < runs.size(); ++count) {
    needed += runs[count].largest_block();
    if (count >= 2 && needed > memory) break;
  }
  return count;
}

/// With the key's start beside the count, most comparisons need not follow the pointer.
struct Ranked {
  explicit Ranked(const Counted& of) : record(of) {
    for (std::size_t i = 0; i < std::min(of.key.size(), sizeof start); ++i)
      start |= std::uint64_t{of.key[i]} << (56 - (8 * i));
  }

  bool operator<(const Ranked& other) const {
    if (record.count != other.record.count) return record.count > other.record.count;
    return start != other.start ? start < other.start
                                : as_string(record.key) < as_string(other.record.key);
  }

  Counted record;
  std::uint64_t start = 0;
};

class Cursor {
 public:
  explicit Cursor(const Run& run) : run_(&run) {}

  /// It lasts until the next call.
  std::optional<Counted> next() {
    if (rest_.empty() && block_ == run_->blocks()) return std::nullopt;
    if (rest_.empty()) rest_ = run_->take(block_++, room_);
    const Counted record = Counted::read(rest_.data());
    rest_ = rest_.subspan(record.bytes());
    return record;
  }

 private:
  const Run* run_;
  std::size_t block_ = 0;
  std::vector<std::uint8_t> room_;
  Bytes rest_;
};

/// Merges some from the front of the runs, and removes them.
void merge_some(std::deque<Run>& runs, std::size_t count,
                const std::function<void(const Counted&)>& take) {
  const auto end = runs.begin() + static_cast<std::ptrdiff_t>(count);
  std::vector<Cursor> cursors(runs.begin(), end);
  using Head = std::pair<Ranked, Cursor*>;
  const auto comes_later = [](const Head& a, const Head& b) { return b.first < a.first; };
  std::priority_queue<Head, std::vector<Head>, decltype(comes_later)> heads;
  const auto advance = [&heads](Cursor& cursor) {
    if (const std::optional<Counted> record = cursor.next())
      heads.emplace(Ranked(*record), &cursor);
  };
  std::ranges::for_each(cursors, advance);
  while (!heads.empty()) {
    const Head first = heads.top();
    heads.pop();
    take(first.first.record);
    advance(*first.second);
  }
  runs.erase(runs.begin(), end);
}

}  // namespace

void Ranking::add(Counter::Tables tables) {
  std::unordered_map<std::uint64_t, std::uint64_t> spectrum;
  std::vector<Ranked> ranked;
  std::size_t keys = 0;
  for (const kernels::KeyTable& table : tables) keys += table.size();
  ranked.reserve(keys);
  for (const kernels::KeyTable& table : tables) {
    table.for_each([&](Bytes key, std::uint64_t count) {
      ++spectrum[count];
      if (count >= min_count_) ranked.emplace_back(Counted{key, count});
    });
  }
  const std::span first = std::span(ranked).first(std::min(most_, ranked.size()));
  std::optional<Run> run;
  if (spill_ != nullptr && !ranked.empty()) {
    std::sort(ranked.begin(), ranked.end());
    run.emplace(*spill_);
    for (const Ranked& each : ranked) run->add(each.record);
    run->close();
  } else {
    std::partial_sort(ranked.begin(), ranked.begin() + std::ssize(first), ranked.end());
  }

  const std::scoped_lock lock(mutex_);
  if (run) sorted_.push_back(std::move(*run));
  for (const auto& [count, number] : spectrum) spectrum_[count] += number;
  const std::ptrdiff_t earlier = std::ssize(top_);
  for (const Ranked& each : first) top_.emplace_back(as_string(each.record.key), each.record.count);
  std::inplace_merge(top_.begin(), top_.begin() + earlier, top_.end(),
                     [](const auto& a, const auto& b) {
                       return std::tie(b.second, a.first) < std::tie(a.second, b.first);
                     });
  top_.resize(std::min(most_, top_.size()));
}

void Ranking::for_all(std::uint64_t memory, const std::function<void(const Counted&)>& take) {
  while (runs_that_fit(sorted_, memory) < sorted_.size()) {
    Run longer(*spill_);
    merge_some(sorted_, runs_that_fit(sorted_, memory),
               [&longer](const Counted& record) { longer.add(record); });
    longer.close();
    sorted_.push_back(std::move(longer));
  }
  merge_some(sorted_, sorted_.size(), take);
}

}  // namespace headrace::words
