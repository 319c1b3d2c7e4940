// What is done to one word before it is counted. The functions run on the GPU too.
#pragma once

#include <cstddef>

#include "headrace/data/bytes.hpp"

namespace headrace::kernels {

/// The bytes of the separator that `text` starts with, or 0.
constexpr std::size_t separator_size(const std::uint8_t* text, std::size_t size) {
  const unsigned lead = text[0];
  if (lead < 0xC2) return lead == ' ' || (lead >= '\t' && lead <= '\r') ? 1 : 0;
  if (lead == 0xC2) return size >= 2 && text[1] == 0xA0 ? 2 : 0;
  if (lead < 0xE1 || lead > 0xE3 || size < 3) return 0;
  const unsigned all = (lead << 16) | (text[1] << 8) | text[2];
  const bool is_one = (all >= 0xE28080 && all <= 0xE2808A) || all == 0xE19A80 || all == 0xE280A8 ||
                      all == 0xE280A9 || all == 0xE280AF || all == 0xE2819F || all == 0xE281A0 ||
                      all == 0xE38080;
  return is_one ? 3 : 0;
}

/// Unicode has no punctuation and no letter case from this code point on.
constexpr std::uint32_t tabled_characters = 0x20000;

struct Character {
  /// A byte that is not well-formed UTF-8 becomes a character of size 1 whose code is not in the
  /// table.
  std::uint32_t code;
  std::size_t size;
};

constexpr Character first_character(const std::uint8_t* text, std::size_t size) {
  const std::uint32_t lead = text[0];
  if (lead < 0x80) return {lead, 1};
  const std::size_t length = 2 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  if (lead < 0xC2 || lead > 0xF4 || length > size) return {tabled_characters, 1};
  std::uint32_t code = lead & (0x7F >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xC0) != 0x80) return {tabled_characters, 1};
    code = (code << 6) | (text[i] & 0x3F);
  }
  const bool is_overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  return {is_overlong ? tabled_characters : code, length};
}

struct Spelling {
  bool strips_punctuation = false;
  bool lowers = false;
  /// The table that `strips_punctuation` and `lowers` need. For each of the tabled characters:
  /// twice its lower case, plus 1 if it is punctuation, plus `needs_icu` if that is so.
  const std::uint32_t* characters = nullptr;
  /// Whether a word that has a character that `needs_icu` is left out, for the host to count.
  bool leaves_hard_words = false;

  /// Under `split: unicode`, such a character's words or folded form depend on its neighbours.
  static constexpr std::uint32_t needs_icu = 1U << 31;

  [[nodiscard]] constexpr bool is_hard(Character character) const {
    if (character.code < tabled_characters) return (characters[character.code] & needs_icu) != 0;
    return character.size > 1;
  }

  [[nodiscard]] constexpr bool is_punctuation(Character character) const {
    return character.code < tabled_characters && (characters[character.code] & 1) != 0;
  }

  [[nodiscard]] constexpr bool leaves_out(Bytes word) const {
    for (std::size_t at = 0; leaves_hard_words && at < word.size(); ++at) {
      if (word[at] >= 0xC2 && is_hard(first_character(word.data() + at, word.size() - at)))
        return true;
    }
    return false;
  }

  [[nodiscard]] constexpr Bytes stripped(Bytes word) const {
    if (leaves_out(word)) return {};
    while (strips_punctuation && !word.empty()) {
      const Character first = first_character(word.data(), word.size());
      if (!is_punctuation(first)) break;
      word = {word.data() + first.size, word.size() - first.size};
    }
    while (strips_punctuation && !word.empty()) {
      std::size_t size = 1;
      while (size < 4 && size < word.size() && (word[word.size() - size] & 0xC0) == 0x80) ++size;
      const Character last = first_character(word.data() + (word.size() - size), size);
      if (last.size != size || !is_punctuation(last)) break;
      word = {word.data(), word.size() - size};
    }
    return word;
  }

  /// Gives `take` each byte of the word as it is counted. Lower case makes a word at most 1.5 times
  /// as long.
  template <class Take>
  HEADRACE_ANYWHERE void spell(Bytes word, Take& take) const {
    for (std::size_t at = 0; at < word.size();) {
      const auto [code, size] = lowers ? first_character(word.data() + at, word.size() - at)
                                       : Character{tabled_characters, 1};
      if (code < tabled_characters) {
        encode((characters[code] & ~needs_icu) >> 1, take);
      } else {
        for (std::size_t i = 0; i < size; ++i) take(word[at + i]);
      }
      at += size;
    }
  }

 private:
  template <class Take>
  HEADRACE_ANYWHERE static void encode(std::uint32_t code, Take& take) {
    if (code < 0x80) return take(static_cast<std::uint8_t>(code));
    int followers = 1 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
    take(static_cast<std::uint8_t>((0xFF80 >> followers) | (code >> (6 * followers))));
    while (followers-- > 0)
      take(static_cast<std::uint8_t>(0x80 | ((code >> (6 * followers)) & 0x3F)));
  }
};

}  // namespace headrace::kernels
