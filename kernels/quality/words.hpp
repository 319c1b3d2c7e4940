// The words of the quality rules, which docs/quality.md defines. The functions run on the GPU too.
#pragma once

#include "kernels/quality/text.hpp"

namespace headrace::kernels::quality {

struct Word {
  std::uint32_t begin;
  std::uint32_t end;
  /// The traits that any of its characters has. Only a word of one character is terminal.
  std::uint8_t traits;
  /// Set if it is known to have only ASCII letters.
  bool is_plain;
};

class WordSplitter {
 public:
  constexpr WordSplitter(Traits traits, Text text) : traits_(traits), text_(text) {}

  template <class Visit>
  HEADRACE_ANYWHERE void for_each(Visit visit) {
    for (std::uint32_t at = 0; at < text_.size;) {
      const std::uint32_t end = end_of_ascii_letters(at);
      Word word{at, end, trait::letter | trait::content, true};
      if (end > at && end < text_.size && text_[end] == ' ') {
        at = end + 1;
        last_ = 0;
      } else if (const Traits::Of first = traits_.at(text_, at); first.is(trait::space)) {
        at += first.size;
        last_ = 0;
        continue;
      } else {
        word = other_word(at, end, first);
        at = word.end;
        if (at < text_.size && text_[at] == ' ') {
          ++at;
          last_ = 0;
        }
      }
      visit(word);
    }
  }

 private:
  /// Sets the top bit of each byte that is no ASCII letter.
  static constexpr std::uint64_t others_in(std::uint64_t bytes) {
    const std::uint64_t lower = (bytes | each_byte(0x20)) & each_byte(0x7F);
    return (bytes | ~(lower + each_byte(0x80 - 'a')) | (lower + each_byte(0x7F - 'z'))) &
           each_byte(0x80);
  }

  /// It looks at 16 bytes, so a longer word goes on behind what it returns.
  [[nodiscard]] HEADRACE_ANYWHERE std::uint32_t end_of_ascii_letters(std::uint32_t at) const {
    const std::uint32_t first = bytes_before(others_in(text_.eight(at)));
    const std::uint32_t second = bytes_before(others_in(text_.eight(at + 8)));
    return at + first + (second & -(first / 8));
  }

  /// ASCII letters reach from `at` to `known`.
  HEADRACE_ANYWHERE Word other_word(std::uint32_t at, std::uint32_t known, Traits::Of first) {
    if (known > at) {
      last_ = trait::letter;
      const bool is_address = (known == at + 3 && text_.has_at(at, "www.")) ||
                              (known < text_.size && text_[known] == ':' &&
                               (text_.has_at(at, "http://") || text_.has_at(at, "https://")));
      const Word start{at, known, trait::letter | trait::content, true};
      return is_address ? address_from(start) : run_from(start);
    }
    const bool is_apostrophe = text_[at] == '\'' || text_.has_at(at, "\xE2\x80\x99");
    const bool starts_run =
        first.is(trait::joins) || (is_apostrophe && (last_ & trait::letter) != 0 &&
                                   traits_.at(text_, at + first.size).is(trait::joins));
    last_ = first.bits;
    Word word{at, at + first.size, first.bits, false};
    if (starts_run) return run_from(word);
    if (text_[at] == '.' || text_[at] == '-') {
      while (word.end < text_.size && text_[word.end] == text_[at]) ++word.end;
      if (word.end > at + 1) word.traits = 0;
    }
    for (Traits::Of next{};
         first.is(trait::unspaced) && (next = traits_.at(text_, word.end)).is(trait::mark);) {
      word.end += next.size;
      word.traits |= trait::content;
      last_ = next.bits;
    }
    return word;
  }

  [[nodiscard]] HEADRACE_ANYWHERE Word address_from(Word word) const {
    for (Traits::Of next{}; !(next = traits_.at(text_, word.end)).is(trait::space);)
      word.end += next.size;
    word.is_plain = false;
    return word;
  }

  HEADRACE_ANYWHERE Word run_from(Word word) {
    while (word.end < text_.size) {
      Traits::Of next = traits_.at(text_, word.end);
      if (!next.is(trait::joins)) {
        const std::uint8_t link = text_[word.end];
        const bool links_any = link == '.' || link == '_' || link == '@' || link == '&';
        if (!links_any &&
            ((last_ & trait::digit) == 0 || (link != ',' && link != ':' && link != '/')))
          break;
        next = traits_.at(text_, word.end + 1);
        if (!next.is(trait::joins) || !(links_any || next.is(trait::digit))) break;
        ++word.end;
      }
      word.end += next.size;
      word.traits |= next.bits;
      word.is_plain = false;
      last_ = next.bits;
    }
    return word;
  }

  Traits traits_;
  Text text_;
  /// The traits of the character in front of the next word.
  std::uint8_t last_ = 0;
};

struct WordCounts {
  std::uint32_t words = 0;
  std::uint32_t bytes = 0;
  std::uint32_t content_words = 0;
  std::uint32_t content_chars = 0;
  std::uint32_t letter_words = 0;
  std::uint32_t hashes = 0;
  std::uint32_t ellipses = 0;
  /// A bit for each stop word that has been found.
  std::uint32_t stop_words = 0;

  [[nodiscard]] constexpr std::uint32_t different_stop_words() const {
    std::uint32_t count = 0;
    for (std::uint32_t bits = stop_words; bits != 0; bits &= bits - 1) ++count;
    return count;
  }

  /// It looks for stop words until it has found `stop_words_left` more, and lowers that number.
  HEADRACE_ANYWHERE void add(Text text, const Word& word, std::uint32_t& stop_words_left) {
    const std::uint32_t size = word.end - word.begin;
    ++words;
    bytes += size;
    if (!word.is_plain) return add_other(text.part(word.begin, word.end), word.traits);
    ++content_words;
    ++letter_words;
    content_chars += size;
    if (stop_words_left == 0) return;
    const std::uint32_t bit =
        bit_of_stop_word(text.eight(word.begin) & first_bytes(static_cast<std::int32_t>(size)));
    stop_words_left -= (bit & ~stop_words) != 0 ? 1 : 0;
    stop_words |= bit;
  }

 private:
  static constexpr std::uint32_t bit_of_stop_word(std::uint64_t word) {
    const auto is = [word](std::uint64_t a, std::uint64_t b, std::uint64_t c = 0,
                           std::uint64_t d = 0) {
      return word == (a | (b << 8) | (c << 16) | (d << 24)) ? 1U : 0U;
    };
    return is('t', 'h', 'e') | (is('b', 'e') << 1) | (is('t', 'o') << 2) | (is('o', 'f') << 3) |
           (is('a', 'n', 'd') << 4) | (is('t', 'h', 'a', 't') << 5) |
           (is('h', 'a', 'v', 'e') << 6) | (is('w', 'i', 't', 'h') << 7);
  }

  constexpr void add_other(Text word, std::uint8_t traits) {
    std::uint32_t chars = 0;
    std::uint32_t dots = 0;
    HEADRACE_ROLLED
    for (std::uint32_t at = 0; at < word.size; ++at) {
      chars += (word[at] & 0xC0) != 0x80 ? 1 : 0;
      hashes += word[at] == '#' ? 1 : 0;
      dots = word[at] == '.' ? dots + 1 : 0;
      if (dots == 3 || word.has_at(at, "\xE2\x80\xA6")) {
        ++ellipses;
        dots = 0;
      }
    }
    const std::uint32_t is_content = (traits & trait::content) != 0 ? 1 : 0;
    content_words += is_content;
    content_chars += is_content * chars;
    letter_words += (traits & trait::letter) != 0 ? 1 : 0;
  }
};

/// Where the words of a text are to be listed: their bytes joined with nothing, from `first_byte`
/// of `joined` on, and where each starts there.
struct WordList {
  std::uint32_t* starts = nullptr;
  std::uint8_t* joined = nullptr;
  std::uint32_t first_byte = 0;
  /// Whether the bytes behind a word in `joined` may be overwritten.
  bool may_overrun = false;
};

/// Counts the words, and lists them if the list has a place. It looks for up to `stop_words`
/// different stop words.
HEADRACE_ONE_COPY inline WordCounts count_words_in(Text text, Traits traits,
                                                   std::uint32_t stop_words, WordList list = {}) {
  WordCounts counts;
  WordSplitter(traits, text).for_each([&](const Word& word) {
    if (list.starts != nullptr) {
      list.starts[counts.words] = list.first_byte + counts.bytes;
      std::uint8_t* const to = list.joined + list.first_byte + counts.bytes;
      // A copy of a fixed size needs no call.
      if (list.may_overrun && word.end <= word.begin + 16 && word.begin + 16 <= text.size) {
        Text{text.data + word.begin, 16}.copy_to(to);
      } else {
        text.part(word.begin, word.end).copy_to(to);
      }
    }
    counts.add(text, word, stop_words);
  });
  return counts;
}

}  // namespace headrace::kernels::quality
