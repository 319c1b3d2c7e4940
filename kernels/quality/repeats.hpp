// Finds repeated lines, paragraphs and runs of words by their 64-bit hashes.
#pragma once

#include "kernels/quality/team.hpp"

namespace headrace::kernels::quality {

/// The memory in which a team works on one document.
struct Room {
  /// The most words, or lines, that the lists have room for.
  std::uint32_t most_items = 0;
  /// The hash table.
  std::uint64_t* keys = nullptr;
  std::uint32_t* counts = nullptr;
  /// Where each word starts in `joined`, and then where the last one ends.
  std::uint32_t* starts = nullptr;
  /// Two lists of the numbers of words, and the slots of a list's keys.
  std::uint32_t* list = nullptr;
  std::uint32_t* short_list = nullptr;
  std::uint32_t* slots = nullptr;
  /// The words joined with nothing, and later the lines that are being edited.
  std::uint8_t* joined = nullptr;
  /// The text without its carriage returns.
  std::uint8_t* plain = nullptr;

  /// How many bytes past a text may be read or written in these buffers.
  static constexpr std::size_t padding = 32;

  static constexpr std::size_t bytes_for(std::size_t text_bytes, std::size_t items,
                                         std::size_t slots_per_key) {
    return (((items + 1) * ((12 * slots_per_key) + 16)) + (2 * (text_bytes + padding)) + 7) / 8 * 8;
  }

  /// `memory` is aligned to 8 bytes.
  HEADRACE_ANYWHERE static Room in(void* memory, std::size_t text_bytes, std::uint32_t items,
                                   std::size_t slots_per_key) {
    Room room{.most_items = items, .keys = static_cast<std::uint64_t*>(memory)};
    room.counts = reinterpret_cast<std::uint32_t*>(room.keys + ((items + 1) * slots_per_key));
    room.starts = room.counts + ((items + 1) * slots_per_key);
    room.list = room.starts + items + 1;
    room.short_list = room.list + items + 1;
    room.slots = room.short_list + items + 1;
    room.joined = reinterpret_cast<std::uint8_t*>(room.slots + items + 1);
    room.plain = room.joined + text_bytes + padding;
    return room;
  }
};

HEADRACE_ANYWHERE inline std::uint64_t folded_product(std::uint64_t a, std::uint64_t b) {
#ifdef __CUDA_ARCH__
  return (a * b) ^ __umul64hi(a, b);
#else
  const __uint128_t product = __uint128_t{a} * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
#endif
}

/// Counts how often each key is added, in a table that the team shares.
template <class Team>
class Tally {
 public:
  /// All members must make it together. It takes up to `count` keys.
  HEADRACE_ANYWHERE Tally(const Room& room, std::uint32_t count, std::uint64_t seed)
      : keys_(room.keys),
        counts_(room.counts),
        size_((count + 1) * Team::slots_per_key),
        seed_(seed) {
    Team::sync();
    for_own<Team>(size_, [keys = keys_](std::uint32_t slot) { keys[slot] = 0; });
    for_own<Team>(size_, [counts = counts_](std::uint32_t slot) { counts[slot] = 0; });
    Team::sync();
  }

  /// Returns whether the text had been added before.
  HEADRACE_ANYWHERE bool repeats(Text text) {
    std::uint64_t hash = ~seed_ + (text.size * odd_bits);
    HEADRACE_ROLLED
    for (std::uint32_t at = 0; at < text.size; at += 16)
      hash = folded_product(text.eight(at) ^ seed_, text.eight(at + 8) ^ hash);
    return Team::raise(counts_[slot_of(hash)]) > 0;
  }

  /// Adds some bytes of a padded buffer, which are also told apart by `salt`, and returns their
  /// slot.
  HEADRACE_ANYWHERE std::uint32_t add(const std::uint8_t* bytes, std::uint32_t size,
                                      std::uint64_t salt = 0) {
    std::uint64_t hash = ~seed_ + (((salt * odd_bits) + size) * odd_bits);
    auto left = static_cast<std::int32_t>(size);
    HEADRACE_ROLLED
    for (; left > 16; left -= 16, bytes += 16)
      hash = folded_product(eight_at(bytes) ^ seed_, eight_at(bytes + 8) ^ hash);
    const std::uint32_t slot =
        slot_of(folded_product((eight_at(bytes) & first_bytes(left)) ^ seed_,
                               (eight_at(bytes + 8) & first_bytes(left - 8)) ^ hash));
    Team::raise(counts_[slot]);
    return slot;
  }

  static constexpr std::uint64_t odd_bits = 0x9E3779B97F4A7C15;

 private:
  HEADRACE_ANYWHERE std::uint32_t slot_of(std::uint64_t hash) {
    auto slot = static_cast<std::uint32_t>((((hash * odd_bits) >> 32) * size_) >> 32);
    while (!Team::claim(keys_[slot], hash | 1)) slot = slot + 1 == size_ ? 0 : slot + 1;
    return slot;
  }

  std::uint64_t* keys_;
  std::uint32_t* counts_;
  std::uint32_t size_;
  std::uint64_t seed_;
};

/// The runs of the words that are listed in a Room.
template <class Team>
class Runs {
 public:
  constexpr Runs(const Room& room, std::uint32_t words, std::uint64_t seed)
      : room_(room), words_(words), seed_(seed) {}

  /// The count of the commonest run of `length` words, times its characters with spaces. Call it
  /// with 2, and then with each next length, since a run can repeat only where a shorter one does.
  HEADRACE_ANYWHERE std::uint64_t chars_of_commonest(std::uint32_t length) {
    if (words_ < length) return 0;
    if (length == 2) {
      const auto each = [](std::uint32_t word) { return word; };
      listed_ = sift(
          words_ - 1, each, [this](std::uint32_t word) { return run_at(word, 2); }, room_.list);
    }
    drop_unfinished(length);
    const auto word_at = [this](std::uint32_t index) { return room_.list[index]; };
    Tally<Team> tally(room_, listed_, seed_);
    for_own<Team>(listed_, [&](std::uint32_t index) {
      const std::uint32_t* const starts = room_.starts + word_at(index);
      std::uint64_t cuts = 0;
      HEADRACE_ROLLED
      for (std::uint32_t i = 1; i < length; ++i)
        cuts = (cuts * Tally<Team>::odd_bits) + starts[i] - starts[0];
      room_.slots[index] = tally.add(room_.joined + starts[0], starts[length] - starts[0], cuts);
    });
    Team::sync();
    std::uint64_t best = (std::uint64_t{1} << 32) | UINT32_MAX;
    listed_ = list_if<Team>(listed_, room_.list, word_at, [&](std::uint32_t index) {
      const std::uint64_t count = room_.counts[room_.slots[index]];
      best = std::max(best, (count << 32) | ~word_at(index));
      return count > 1;
    });
    best = Team::most(best);
    return (best >> 32) * (run_at(~static_cast<std::uint32_t>(best), length).chars() + length - 1);
  }

  /// Lists the words at which a repeated run of at least `least` words may start. Two equal runs
  /// start with the same bytes, however those are cut into words.
  HEADRACE_ANYWHERE void list_suspects(std::uint32_t least) {
    constexpr std::uint32_t telling_bytes = 12;
    const auto start_of_run = [this](std::uint32_t word) {
      const std::uint32_t left = room_.starts[words_] - room_.starts[word];
      return Text{room_.joined + room_.starts[word], left < telling_bytes ? left : telling_bytes};
    };
    const auto is_short = [this, least](std::uint32_t word) {
      return run_at(word, least).size < telling_bytes;
    };
    const auto each = [](std::uint32_t word) { return word; };
    listed_ =
        sift(words_ < least ? 0 : words_ + 1 - least, each, start_of_run, room_.list, is_short);
  }

  /// The characters of the repeated runs of `length` words. Call it after list_suspects(), with
  /// rising lengths.
  HEADRACE_ANYWHERE std::uint32_t repeated_chars(std::uint32_t length) {
    drop_unfinished(length);
    const std::uint32_t count = sift(
        listed_, [this](std::uint32_t index) { return room_.list[index]; },
        [this, length](std::uint32_t word) { return run_at(word, length); }, room_.short_list);
    if (count == 0) return 0;
    Tally<Team> tally(room_, count, seed_);
    for_own<Team>(count, [&](std::uint32_t index) {
      const Text run = run_at(room_.short_list[index], length);
      room_.slots[index] = tally.add(run.data, run.size);
    });
    Team::sync();
    std::uint32_t chars = 0;
    for (std::uint32_t i = 0, next = 0; Team::rank() == 0 && i < count; ++i) {
      const std::uint32_t word = room_.short_list[i];
      if (word < next) continue;
      std::uint32_t& unnoted = room_.counts[room_.slots[i]];
      if (unnoted == 0) {
        chars += run_at(word, length).chars();
        next = word + length;
      }
      unnoted = 0;
    }
    return Team::sum(chars);
  }

 private:
  struct Never {
    constexpr bool operator()(std::uint32_t /*index*/) const { return false; }
  };

  [[nodiscard]] constexpr Text run_at(std::uint32_t word, std::uint32_t length) const {
    return {room_.joined + room_.starts[word], room_.starts[word + length] - room_.starts[word]};
  }

  /// Lists those of `count` words whose texts may equal another's, and returns how many. It has no
  /// branch that depends on a text, and so takes a fraction of the time of a Tally. Each text
  /// falls on a pair of bits, which say whether one text has and whether two have.
  template <class WordAt, class TextOf, class IsListed = Never>
  HEADRACE_ANYWHERE std::uint32_t sift(std::uint32_t count, WordAt word_at, TextOf text_of,
                                       std::uint32_t* list, IsListed is_listed_anyway = {}) const {
    std::uint32_t* const pairs = room_.counts;
    std::uint32_t* const slots = room_.slots;
    const std::uint32_t size = (count + 1) * Team::slots_per_key;
    Team::sync();
    for_own<Team>(size, [pairs](std::uint32_t index) { pairs[index] = 0; });
    Team::sync();
    for_own<Team>(count, [&, seed = seed_](std::uint32_t index) {
      const Text text = text_of(word_at(index));
      const std::uint64_t own = first_bytes(static_cast<std::int32_t>(std::min(text.size, 8U)));
      const std::uint64_t last = eight_at(text.data + std::max(text.size, 8U) - 8) & own;
      const auto hash = static_cast<std::uint32_t>(
          folded_product((eight_at(text.data) & own) ^ seed, (last ^ ~seed) + text.size));
      const std::uint32_t slot = slots[index] = (std::uint64_t{hash} * 16 * size) >> 32;
      Team::count_to_two(pairs[slot / 16], 1U << (2 * (slot % 16)));
    });
    Team::sync();
    return list_if<Team>(count, list, word_at, [=](std::uint32_t index) {
      return (((pairs[slots[index] / 16] >> (2 * (slots[index] % 16))) & 2) |
              int{is_listed_anyway(index)}) != 0;
    });
  }

  /// Takes the words off the list that have too few behind them for a run.
  constexpr void drop_unfinished(std::uint32_t length) {
    while (listed_ > 0 && room_.list[listed_ - 1] + length > words_) --listed_;
  }

  Room room_;
  std::uint32_t words_;
  std::uint64_t seed_;
  std::uint32_t listed_ = 0;
};

}  // namespace headrace::kernels::quality
