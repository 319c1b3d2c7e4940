#include "tests/support/references.hpp"

#include <unicode/uchar.h>

#include <algorithm>
#include <deque>
#include <optional>

namespace headrace::test {
namespace {

constexpr std::array<char32_t, 25> separators{
    0x09,   0x0A,   0x0B,   0x0C,   0x0D,   0x20,   0xA0,   0x1680, 0x2000,
    0x2001, 0x2002, 0x2003, 0x2004, 0x2005, 0x2006, 0x2007, 0x2008, 0x2009,
    0x200A, 0x2028, 0x2029, 0x202F, 0x205F, 0x2060, 0x3000};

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

}  // namespace

std::string utf8(char32_t code) {
  const auto byte = [code](int marker, int shift) {
    return static_cast<char>(marker | ((code >> shift) & 0x3F));
  };
  if (code < 0x80) return {static_cast<char>(code)};
  if (code < 0x800) return {byte(0xC0, 6), byte(0x80, 0)};
  if (code < 0x10000) return {byte(0xE0, 12), byte(0x80, 6), byte(0x80, 0)};
  return {byte(0xF0, 18), byte(0x80, 12), byte(0x80, 6), byte(0x80, 0)};
}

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
  std::deque<std::pair<std::string, bool>>
      word;  // Each character, and whether it is to be stripped.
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
    while (!word.empty() && word.front().second) word.pop_front();
    while (!word.empty() && word.back().second) word.pop_back();
    if (!word.empty()) words.emplace_back();
    for (; !word.empty(); word.pop_front()) words.back() += word.front().first;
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

std::string awkward_text(std::mt19937& random, std::size_t size) {
  // Both ends of each range of UTF-8, with the surrogates and a value past the last.
  constexpr std::array<char32_t, 14> edges{0,      0x7F,    0x80,     0x85,    0x7FF,
                                           0x800,  0xD7FF,  0xD800,   0xDFFF,  0xE000,
                                           0xFFFF, 0x10000, 0x10FFFF, 0x110000};
  const auto pick = [&random](const auto& items) { return items[random() % items.size()]; };
  std::string text;
  while (text.size() < size) {
    const std::string separator = utf8(pick(separators));
    const std::array<std::string, 8> parts{separator,
                                           separator,
                                           separator.substr(0, 1 + (random() % 2)),
                                           utf8(pick(separators) + (random() % 3) - 1),
                                           utf8(pick(edges)),
                                           utf8(random() % 0x11000),
                                           std::string(1, static_cast<char>(random())),
                                           "word"};
    text += pick(parts);
    if (random() % 100 != 0) continue;
    for (auto left = random() % 700; left > 0; --left) text += pick(std::string_view("abc \n"));
  }
  text.resize(size);
  return text;
}

}  // namespace headrace::test
