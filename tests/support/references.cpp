#include "tests/support/references.hpp"

#include <unicode/uchar.h>

#include <algorithm>
#include <deque>
#include <optional>

namespace headrace::test {
namespace {

/// The character that `text` starts with: the valid code point whose encoding is there.
std::optional<char32_t> first_character(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  if (lead < 0x80) return lead;
  char32_t tail = 0;
  for (std::size_t length = 2; length <= std::min<std::size_t>(4, text.size()); ++length) {
    tail = (tail << 6) | (text[length - 1] & 0x3F);
    const char32_t code = ((lead & (0x7F >> length)) << (6 * (length - 1))) | tail;
    const bool valid = code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
    if (valid && utf8(code) == text.substr(0, length)) return code;
  }
  return std::nullopt;
}

/// Each character, and whether it is to be stripped.
using Word = std::deque<std::pair<std::string, bool>>;

void end_word(Word& word, std::vector<std::string>& words) {
  while (!word.empty() && word.front().second) word.pop_front();
  while (!word.empty() && word.back().second) word.pop_back();
  if (!word.empty()) words.emplace_back();
  for (; !word.empty(); word.pop_front()) words.back() += word.front().first;
}

}  // namespace

Counts plain_word_count(std::string_view text) {
  Counts counts{0, 0, 0, text.size()};
  auto& [lines, words, chars, bytes] = counts;
  bool in_word = false;
  while (!text.empty()) {
    const std::optional<char32_t> code = first_character(text);
    const bool separates = code && std::ranges::binary_search(separators, *code);
    if (code == U'\n') ++lines;
    if (code) ++chars;
    if (!separates && !in_word) ++words;
    in_word = !separates;
    text.remove_prefix(code ? utf8(*code).size() : 1);
  }
  return counts;
}

std::vector<std::string> plain_words(std::string_view text, bool strips, bool lowers) {
  std::vector<std::string> words;
  Word word;
  const std::string ended = std::string(text) + ' ';
  for (text = ended; !text.empty();) {
    const std::optional<char32_t> code = first_character(text);
    const std::string bytes(text.substr(0, code ? utf8(*code).size() : 1));
    text.remove_prefix(bytes.size());
    if (!code || !std::ranges::binary_search(separators, *code)) {
      word.emplace_back(code && lowers ? utf8(u_tolower(*code)) : bytes,
                        code && strips && u_ispunct(*code) != 0);
      continue;
    }
    end_word(word, words);
  }
  return words;
}

std::vector<std::string> plain_lines(std::string_view text) {
  std::vector<std::string> lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size()))
    lines.emplace_back(text.substr(0, std::min(text.find('\n'), text.size()) + 1));
  return lines;
}

std::array<std::uint64_t, 256> plain_histogram(std::string_view data) {
  std::array<std::uint64_t, 256> counts{};
  for (const unsigned char byte : data) ++counts[byte];
  return counts;
}

}  // namespace headrace::test
