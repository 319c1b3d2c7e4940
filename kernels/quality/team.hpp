// The rules are written once, for a *team* that works on one document: a block of the
// GPU, and one thread on the CPU. All members take the same path through the rules, and each reads
// the lines or words that start in its own slice of the text.
#pragma once

#include <type_traits>

#include "kernels/quality/text.hpp"

namespace headrace::kernels::quality {

/// The team of the CPU. The functions that combine values wait for all members, as sync() does, and
/// give each the result.
struct Alone {
  /// The slots of a hash table for each key. More of them spare the CPU mispredicted branches.
  static constexpr std::uint32_t slots_per_key = 4;

  static constexpr std::uint32_t size() { return 1; }
  static constexpr std::uint32_t rank() { return 0; }
  static constexpr void sync() {}
  static constexpr std::uint32_t sum(std::uint32_t own) { return own; }
  static constexpr std::uint64_t most(std::uint64_t own) { return own; }
  static constexpr std::uint32_t any_bits(std::uint32_t own) { return own; }
  /// Returns the value of the nearest member of higher rank whose value is not `none`, or else
  /// `none`.
  static constexpr std::uint32_t next_value(std::uint32_t /*own*/, std::uint32_t none) {
    return none;
  }
  /// Returns the sum over the members of lower rank.
  static constexpr std::uint32_t before(std::uint32_t own, std::uint32_t& total) {
    total = own;
    return 0;
  }

  /// Puts the key into a slot that is 0, and returns whether the slot now has that key.
  static constexpr bool claim(std::uint64_t& slot, std::uint64_t key) {
    if (std::min(slot, slot ^ key) != 0) return false;
    slot = key;
    return true;
  }
  /// Returns the count as it was.
  static constexpr std::uint32_t raise(std::uint32_t& count) { return count++; }
  /// Sets a bit, and also the next higher one if it was set already.
  static constexpr void count_to_two(std::uint32_t& bits, std::uint32_t bit) {
    bits |= bit | (2 * (bits & bit));
  }
};

template <class Team>
constexpr bool is_alone = std::is_same_v<Team, Alone>;

/// Calls `visit` with this member's share of the numbers below `count`.
template <class Team, class Visit>
HEADRACE_ANYWHERE void for_own(std::uint32_t count, Visit visit) {
  HEADRACE_ROLLED
  for (std::uint32_t index = Team::rank(); index < count; index += Team::size()) visit(index);
}

struct Slice {
  std::uint32_t begin;
  std::uint32_t end;
};

template <class Team>
HEADRACE_ANYWHERE Slice own_slice(std::uint32_t count) {
  const std::uint32_t each = (count / Team::size()) + 1;
  return {std::min(count, Team::rank() * each), std::min(count, (Team::rank() + 1) * each)};
}

template <class Team>
HEADRACE_ANYWHERE Text own_bytes(Text text) {
  const auto [begin, end] = own_slice<Team>(text.size);
  return text.part(begin, end);
}

/// This member's part of the text, cut behind spaces or line feeds.
template <class Team>
HEADRACE_ONE_COPY Text own_words(Text text) {
  const auto cut = [text](std::uint32_t at, std::uint32_t limit) {
    while (at > 0 && at < limit && text[at - 1] != ' ' && text[at - 1] != '\n') ++at;
    return at;
  };
  const auto [first, last] = own_slice<Team>(text.size);
  const std::uint32_t begin = cut(first, last);
  return text.part(begin, begin == last ? last : cut(last, text.size));
}

/// Gives `visit` the begin and the end of this member's lines. A final line feed has an empty line
/// behind it. All members must call it together.
template <class Team, class Visit>
HEADRACE_ANYWHERE void for_own_lines(Text text, Visit visit) {
  auto [at, last] = own_slice<Team>(text.size + 1);
  // Each member looks only at the bytes in front of the starts in its slice.
  const Text near = text.part(0, last - 1);
  const std::uint32_t first_feed = near.find('\n', std::max(at, 1U) - 1);
  const std::uint32_t later_feed =
      Team::next_value(first_feed < near.size ? first_feed : text.size, text.size);
  if (at > 0) at = first_feed + 1;
  while (at < last) {
    const std::uint32_t feed = near.find('\n', at);
    const std::uint32_t end = feed < near.size ? feed : later_feed;
    visit(at, end);
    at = end + 1;
  }
}

constexpr std::uint32_t line_is_dropped = UINT32_MAX;

/// Writes the edited lines to `out`, with line feeds between them. `edit` is given a line's begin
/// and end, and where to put what is left of it, and returns its size. `staging` and `out` each
/// need a byte more than the text has.
template <class Team, class Edit>
HEADRACE_ANYWHERE Text rewrite_lines(Text text, std::uint8_t* staging, std::uint8_t* out,
                                     Edit edit) {
  std::uint8_t* own = nullptr;
  std::uint32_t size = 0;
  for_own_lines<Team>(text, [&](std::uint32_t begin, std::uint32_t end) {
    if (own == nullptr) own = (is_alone<Team> ? out : staging) + begin;
    const std::uint32_t kept = edit(begin, end, own + size);
    if (kept == line_is_dropped) return;
    size += kept;
    own[size++] = '\n';
  });
  std::uint32_t total = 0;
  const std::uint32_t place = Team::before(size, total);
  if (!is_alone<Team>) Text{own, size}.copy_to(out + place);
  Team::sync();
  return {out, std::max(total, 1U) - 1};
}

/// Lists in order the items for which `keeps` holds, and returns how many. Both functions take an
/// index below `count`, and may read the list that is being replaced at that index.
template <class Team, class Item, class Keeps>
HEADRACE_ANYWHERE std::uint32_t list_if(std::uint32_t count, std::uint32_t* list, Item item,
                                        Keeps keeps) {
  std::uint32_t listed = 0;
  for (std::uint32_t first = 0; first < count; first += Team::size()) {
    const std::uint32_t index = first + Team::rank();
    const bool is_kept = index < count && keeps(index);
    const std::uint32_t own = index < count ? item(index) : 0;
    std::uint32_t total = 0;
    const std::uint32_t place = listed + Team::before(is_kept ? 1 : 0, total);
    if (is_alone<Team> || is_kept) list[place] = own;
    listed += total;
  }
  Team::sync();
  return listed;
}

}  // namespace headrace::kernels::quality
