#include <algorithm>
#include <bit>
#include <mutex>
#include <random>
#include <shared_mutex>
#include <utility>
#include <vector>

#include "kernels/words/device_memory.cuh"
#include "kernels/words/device_ranking.cuh"
#include "kernels/words/key_table.hpp"
#include "kernels/words/phrases.cuh"
#include "kernels/words/slot_moves.cuh"

namespace headrace::kernels::cuda {
namespace {

using Usage = PhraseTable::Usage;

Usage operator+(const Usage& a, const Usage& b) {
  return {a.keys + b.keys, a.long_bytes + b.long_bytes};
}

/// The most that a text can add to the table. Each word is in up to `words` phrases, and may grow
/// by half in lower case.
Usage most_from(std::size_t bytes, std::size_t parts, std::size_t words) {
  return {(bytes + parts) / 2, words * (bytes + (bytes / 2) + parts)};
}

void launch(Stream stream, const Counting& counting) {
  const auto tiles = static_cast<unsigned>((counting.text.size() + tile_bytes - 1) / tile_bytes);
  if (tiles > 0) count_phrases<<<tiles, usual_threads, 0, stream>>>(counting);
  check(cudaGetLastError(), "launch the kernel that counts words");
}

/// Slots with their memory. Every function but view() and holds() needs an idle device.
class Store {
 public:
  Store() { view_ = {.usage = usage_.get(), .seed = std::mt19937_64(std::random_device()())()}; }

  [[nodiscard]] const Slots& view() const { return view_; }
  [[nodiscard]] bool holds(const Usage& usage) const {
    return slots_for(usage) <= view_.count && usage.long_bytes <= long_room_;
  }
  [[nodiscard]] static std::size_t bytes_for(const Usage& usage) {
    return (slots_for(usage) * sizeof(Slot)) + usage.long_bytes;
  }

  [[nodiscard]] const Usage* usage_on_device() const { return usage_.get(); }
  [[nodiscard]] Usage usage() const {
    Usage usage;
    copy(&usage, usage_.get(), sizeof usage);
    return usage;
  }

  void grow(const Usage& wanted) {
    if (slots_for(wanted) > view_.count) {
      Owned<Slot> slots = allocate<Slot>(slots_for(wanted));
      const Slots before = view_;
      view_.slots = slots.get();
      view_.count = slots_for(wanted);
      launch_over(cudaStreamPerThread, before.count, move_slots, before, view_);
      wait_for_device();
      slots_ = std::move(slots);
    }
    if (wanted.long_bytes > long_room_) {
      Owned<std::uint8_t> long_keys = allocate<std::uint8_t>(wanted.long_bytes);
      if (long_room_ > 0) copy(long_keys.get(), long_keys_.get(), long_room_);
      wait_for_device();
      long_keys_ = std::move(long_keys);
      view_.long_keys = long_keys_.get();
      long_room_ = wanted.long_bytes;
    }
  }

  /// Empties a part of the slots, some at a time, so that the host needs no room for them all.
  /// `all` is the usage before any part was emptied.
  void flush(std::size_t part, std::size_t parts, const Usage& all, std::size_t longest_key,
             const PhraseTable::Take& take) const {
    const std::size_t total =
        all.long_bytes + (all.keys * (Counted::head_bytes + Digest::inline_bytes));
    const std::size_t size = std::min(
        total,
        std::max<std::size_t>(
            2 << 20, Counted::head_bytes + std::min<std::size_t>(longest_key, all.long_bytes)));
    const Owned<std::uint8_t> room = allocate<std::uint8_t>(size);
    const Owned<Emptied> on_device = allocate<Emptied>(1);
    const std::unique_ptr<std::uint8_t[]> records(new std::uint8_t[size + key_padding]);
    const std::size_t step = (view_.count / ((total + size - 1) / size)) + 1;
    const std::size_t last = view_.count * (part + 1) / parts;
    for (std::size_t first = view_.count * part / parts; first < last;) {
      const std::size_t end = std::min(last, first + step);
      Emptied emptied{};
      copy(on_device.get(), &emptied, sizeof emptied);
      launch_over(cudaStreamPerThread, end - first, empty_slots, view_, first, end,
                  std::span(room.get(), size), on_device.get());
      copy(&emptied, on_device.get(), sizeof emptied);
      copy(records.get(), room.get(), emptied.written);
      take({records.get(), emptied.written});
      if (emptied.wanted == emptied.written) first = end;
    }
  }

  void forget_usage() {
    const Usage none;
    copy(usage_.get(), &none, sizeof none);
  }

 private:
  static std::size_t slots_for(const Usage& usage) {
    return std::bit_ceil(usage.keys + (usage.keys / 3) + 1);
  }

  Owned<Usage> usage_ = allocate<Usage>(1);
  Owned<Slot> slots_;
  Owned<std::uint8_t> long_keys_;
  std::size_t long_room_ = 0;
  Slots view_;
};

}  // namespace

class PhraseTable::Parts {
 public:
  void take_stop_words(Bytes words) {
    const auto size = static_cast<std::uint32_t>(words.size());
    const Owned<std::uint8_t> text = allocate<std::uint8_t>(size);
    copy(text.get(), words.data(), size);
    const Usage most{static_cast<std::uint64_t>(std::ranges::count(words, ' ')) + 1, size};
    stop_words.grow(most);
    most_bytes -= std::min(most_bytes, Store::bytes_for(most));
    launch(cudaStreamPerThread, {{text.get(), size}, {}, {}, 1, {}, stop_words.view()});
    wait_for_device();
  }

  /// Waits until the device is idle, and then reads how much of the table the calls so far have
  /// really used.
  void start_epoch() {
    const std::scoped_lock all_are_queued(launching);
    wait_for_device();
    known = table.usage();
    claimed = {};
    ++epoch;
  }

  /// Sets room aside for one call, and returns false if the table cannot grow for it. The caller
  /// must hold the mutex.
  bool claim(const Usage& most) {
    if (!is_full && !table.holds(known + claimed + most)) is_full = !make_room(most);
    if (!is_full) claimed = claimed + most;
    return !is_full;
  }

  /// Makes room for many calls, so that this is seldom needed.
  bool make_room(const Usage& most) {
    start_epoch();
    const auto with_calls = [&](std::uint64_t calls, std::uint64_t times) {
      return Usage{(times * known.keys) + (calls * most.keys),
                   (times * known.long_bytes) + (calls * most.long_bytes)};
    };
    for (std::uint64_t calls = std::clamp<std::uint64_t>((32 << 20) / (most.keys + 1), 1, 32);
         calls > 0; calls /= 2) {
      if (table.holds(with_calls(calls, 1))) return true;
      const bool must_fit = calls == 1 && known.keys == 0;
      for (const std::uint64_t times : {2, 1}) {
        if (Store::bytes_for(with_calls(calls, times)) > most_bytes && !must_fit) continue;
        table.grow(with_calls(calls, times));
        return true;
      }
    }
    return false;
  }

  /// Lets a thread that the engine has not prepared use the table's device.
  void activate() const { check(cudaSetDevice(device), "choose its device"); }

  int device = 0;
  Spelling spelling;
  unsigned words_in_phrase = 1;
  std::size_t most_bytes = 0;
  Store stop_words;
  Store table;

  /// This lock is shared by the calls that have claimed their room and are not yet queued.
  std::shared_mutex launching;
  std::mutex mutex;
  /// The table holds no more than `known` and `claimed` together.
  Usage known;
  Usage claimed;
  std::uint64_t epoch = 0;
  bool is_full = false;
  std::size_t longest_key = 0;
};

PhraseTable::PhraseTable(const Spelling& spelling, std::size_t words, Bytes stop_words,
                         std::size_t most_bytes)
    : parts_(std::make_unique<Parts>()) {
  check(cudaGetDevice(&parts_->device), "find its device");
  parts_->spelling = spelling;
  parts_->words_in_phrase = static_cast<unsigned>(words);
  parts_->most_bytes = most_bytes;
  if (!stop_words.empty()) parts_->take_stop_words(stop_words);
  wait_for_own_stream();
}

PhraseTable::~PhraseTable() = default;

std::optional<PhraseTable::Claim> PhraseTable::count(Stream stream, Bytes text,
                                                     std::span<const std::uint32_t> breaks,
                                                     HardWords* hard_words) {
  Parts& parts = *parts_;
  const Usage most = most_from(text.size(), breaks.size() + 1, parts.words_in_phrase);
  std::unique_lock lock(parts.mutex);
  if (!parts.claim(most)) return std::nullopt;
  parts.longest_key = std::max(parts.longest_key, 2 * text.size());
  const std::shared_lock keeps_the_epoch(parts.launching);
  lock.unlock();
  launch(stream, {text, breaks, parts.spelling, parts.words_in_phrase, parts.stop_words.view(),
                  parts.table.view(), hard_words});
  return Claim{most, parts.epoch};
}

bool PhraseTable::add(std::span<const Counted> records) {
  if (records.empty()) return true;
  // The offsets of the records come first, and then the records.
  std::vector<std::uint64_t> all(records.size());
  Usage most{records.size(), 0};
  std::size_t size = records.size() * sizeof all[0];
  std::size_t longest = 0;
  for (std::size_t i = 0; i < records.size(); ++i) {
    all[i] = std::exchange(size, size + records[i].bytes());
    most.long_bytes += records[i].key.size();
    longest = std::max(longest, records[i].key.size());
  }
  all.resize((size / sizeof all[0]) + 1);
  for (std::size_t i = 0; i < records.size(); ++i)
    records[i].write(reinterpret_cast<std::uint8_t*>(all.data()) + all[i]);

  Parts& parts = *parts_;
  parts.activate();
  std::unique_lock lock(parts.mutex);
  if (!parts.claim(most)) return false;
  parts.longest_key = std::max(parts.longest_key, longest);
  const std::shared_lock keeps_the_epoch(parts.launching);
  lock.unlock();
  std::uint64_t* on_device = nullptr;
  check(cudaMallocAsync(&on_device, size, cudaStreamPerThread), "make room for counts");
  check(cudaMemcpyAsync(on_device, all.data(), size, cudaMemcpyDefault, cudaStreamPerThread),
        "copy words");
  launch_over(cudaStreamPerThread, records.size(), fill_slots, parts.table.view(),
              reinterpret_cast<const std::uint8_t*>(on_device),
              std::span<const std::uint64_t>(on_device, records.size()));
  check(cudaFreeAsync(on_device, cudaStreamPerThread), "free the room for counts");
  wait_for_own_stream();
  return true;
}

bool PhraseTable::is_full() const {
  const std::scoped_lock lock(parts_->mutex);
  return parts_->is_full;
}

std::span<const Usage, 1> PhraseTable::usage() const {
  return std::span<const Usage, 1>(parts_->table.usage_on_device(), 1);
}

void PhraseTable::settle(const Claim& claim, const Usage& usage) {
  Parts& parts = *parts_;
  const std::scoped_lock lock(parts.mutex);
  if (claim.epoch != parts.epoch) return;
  parts.known = {std::max(parts.known.keys, usage.keys),
                 std::max(parts.known.long_bytes, usage.long_bytes)};
  parts.claimed = {parts.claimed.keys - claim.most.keys,
                   parts.claimed.long_bytes - claim.most.long_bytes};
}

void PhraseTable::flush(std::size_t parts, const std::function<void(const EmptyPart&)>& in_parts) {
  Parts& own = *parts_;
  const std::scoped_lock lock(own.mutex);
  own.start_epoch();
  if (own.known.keys == 0) return;
  in_parts([&](std::size_t part, const Take& take) {
    own.activate();
    own.table.flush(part, parts, own.known, own.longest_key, take);
  });
  own.table.forget_usage();
  own.known = {};
  own.is_full = false;
}

std::optional<PhraseTable::Spectrum> PhraseTable::rank(const Ranked& wanted, std::size_t memory) {
  const std::scoped_lock lock(parts_->mutex);
  parts_->start_epoch();
  return rank_slots(parts_->table.view(), wanted, memory);
}

}  // namespace headrace::kernels::cuda
