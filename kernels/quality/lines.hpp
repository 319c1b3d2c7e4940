// What C4's rules do to one line. The functions run on the GPU too.
#pragma once

#include "kernels/quality/rules.hpp"
#include "kernels/quality/team.hpp"

namespace headrace::kernels::quality {

class LineEditor {
 public:
  /// What may be in a text, as bits. Most texts have neither, and their lines need no search.
  static constexpr std::uint32_t brackets = 1;
  static constexpr std::uint32_t phrases = 2;

  /// The bits of what starts in the slice.
  HEADRACE_ANYWHERE static std::uint32_t finds_in(Text text, Slice slice) {
    constexpr std::uint32_t longest_phrase = 14;
    const Text own = text.part(slice.begin, std::min(text.size, slice.end + longest_phrase));
    const Phrases found = phrases_in(own);
    return (own.find('[') < own.size ? brackets : 0) |
           (found.lorem_ipsum || found.javascript || found.curly_bracket || found.policy ? phrases
                                                                                         : 0);
  }

  /// `finds` are those of the whole text.
  constexpr LineEditor(Traits traits, const LineRules& rules, std::uint32_t finds)
      : traits_(traits), rules_(rules), may_have_phrases_((finds & phrases) != 0) {
    rules_.deletes_citations &= (finds & brackets) != 0;
  }

  /// Writes what is left of the line, and returns its size or `line_is_dropped`. It sets `reason`
  /// if the line drops its whole document.
  HEADRACE_ANYWHERE std::uint32_t edit(Text line, std::uint8_t* to, Reason& reason) const {
    line = traits_.trimmed(line);
    if (!has_fitting_words(line)) return line_is_dropped;
    const Text left{to, copy_without_citations(line, to)};
    if (rules_.needs_an_ending && !has_an_ending(left)) return line_is_dropped;
    if (!may_have_phrases_ && left.size == line.size) return left.size;
    const Phrases found = phrases_in(left);
    if (found.lorem_ipsum && rules_.drops_lorem_ipsum) {
      reason = Reason::lorem_ipsum;
    } else if (found.javascript && rules_.drops_javascript) {
      return line_is_dropped;
    } else if (found.curly_bracket && rules_.drops_curly_bracket) {
      reason = Reason::curly_bracket;
    }
    return found.policy && rules_.drops_policies ? line_is_dropped : left.size;
  }

 private:
  struct Phrases {
    bool lorem_ipsum = false;
    bool javascript = false;
    bool curly_bracket = false;
    bool policy = false;
  };

  /// A word that is too long would fill one of these blocks.
  [[nodiscard]] HEADRACE_ANYWHERE bool may_have_a_long_word(Text line) const {
    if (line.size <= rules_.most_word_chars) return false;
    const std::uint32_t block = (rules_.most_word_chars / 2) + 1;
    for (std::uint32_t at = 0; at + block <= line.size; at += block) {
      if (line.part(at, at + block).find(' ') == block) return true;
    }
    return false;
  }

  /// Here a word reaches to the next white space, or is one character of a script without spaces.
  [[nodiscard]] HEADRACE_ANYWHERE bool has_fitting_words(Text line) const {
    const bool reads_all = may_have_a_long_word(line);
    std::uint32_t words = 0;
    std::uint32_t chars = 0;
    std::uint8_t first = trait::space;
    for (std::uint32_t at = 0; at < line.size && (reads_all || words < rules_.least_words);) {
      const Traits::Of next = traits_.at(line, at);
      at += next.size;
      if (next.is(trait::space)) {
        first = trait::space;
        continue;
      }
      if (first == trait::space || next.is(trait::unspaced) ||
          ((first & trait::unspaced) != 0 && !next.is(trait::mark))) {
        first = next.bits;
        ++words;
        chars = 0;
      }
      if (++chars > rules_.most_word_chars) return false;
    }
    return words >= rules_.least_words;
  }

  HEADRACE_ANYWHERE std::uint32_t copy_without_citations(Text line, std::uint8_t* to) const {
    std::uint32_t size = 0;
    std::uint32_t copied = 0;
    for (std::uint32_t at = 0; rules_.deletes_citations && (at = line.find('[', at)) < line.size;) {
      std::uint32_t end = at + 1;
      for (Traits::Of next{}; (next = traits_.at(line, end)).is(trait::digit);) end += next.size;
      if (line.has_at(at, "[edit]")) end += 4;
      if (line.has_at(at, "[citation needed]")) end += 15;
      if (line.has_at(end, "]")) {
        line.part(copied, at).copy_to(to + size);
        size += at - copied;
        copied = end + 1;
      }
      at = end;
    }
    line.part(copied, line.size).copy_to(to + size);
    return size + line.size - copied;
  }

  static constexpr bool has_an_ending(Text line) {
    if (line.size == 0 || (line.size >= 3 && line.has_at(line.size - 3, "..."))) return false;
    const std::uint8_t last = line[line.size - 1];
    return last == '.' || last == '?' || last == '!' || last == '"' || last == '\'';
  }

  /// Each phrase is looked for only where a rare pair of its letters is.
  HEADRACE_ONE_COPY static Phrases phrases_in(Text line) {
    Phrases found{.curly_bracket = line.find('{') < line.size};
    HEADRACE_ROLLED
    for (std::uint32_t at = 0; at < line.size; at += 8) {
      const std::uint64_t firsts = line.eight(at) | each_byte(0x20);
      const std::uint64_t seconds = line.eight(at + 1) | each_byte(0x20);
      const auto pair = [&](std::uint8_t first, std::uint8_t second) {
        return zero_bytes((firsts ^ each_byte(first)) | (seconds ^ each_byte(second)));
      };
      for (std::uint64_t marks =
               pair('p', 's') | pair('j', 'a') | pair('m', 's') | pair('c', 'y') | pair('k', 'i');
           marks != 0; marks &= marks - 1)
        look_around(line, at + bytes_before(marks), found);
    }
    return found;
  }

  static constexpr void look_around(Text line, std::uint32_t pair, Phrases& found) {
    const auto has = [&](std::uint32_t in_front, const char* phrase) {
      return pair >= in_front && line.has_at(pair - in_front, phrase, 0x20);
    };
    found.lorem_ipsum |= has(7, "lorem ipsum");
    found.javascript |= has(0, "javascript");
    found.policy |= has(3, "terms of use") || has(5, "privacy policy") || has(3, "cookie policy") ||
                    has(8, "uses cookies") || has(10, "use of cookies") || has(7, "use cookies");
  }

  Traits traits_;
  LineRules rules_;
  bool may_have_phrases_;
};

}  // namespace headrace::kernels::quality
