#include "pipeline/inputs/natural_order.hpp"

#include <algorithm>

namespace headrace {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

int rank(char c) {
  if (c == '/') return 0;
  return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : static_cast<unsigned char>(c);
}

/// Takes the digits off the front of `text`, and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
  while (text.starts_with('0')) text.remove_prefix(1);
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

bool naturally_before(std::string_view left, std::string_view right) {
  std::string_view a = left;
  std::string_view b = right;
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view m = take_number(a);
      const std::string_view n = take_number(b);
      if (m != n) return m.size() != n.size() ? m.size() < n.size() : m < n;
    } else {
      if (rank(a[0]) != rank(b[0])) return rank(a[0]) < rank(b[0]);
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() != b.empty() ? a.empty() : left < right;
}

}  // namespace headrace
