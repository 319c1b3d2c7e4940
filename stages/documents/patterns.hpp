#pragma once

#include <re2/re2.h>

#include <algorithm>
#include <deque>
#include <string>
#include <string_view>

#include "headrace/value.hpp"

namespace headrace {

/// The regular expressions that one option lists. Thread-safe.
class Patterns {
 public:
  /// For Option::check.
  static std::string check(const Value& option);
  /// For Declaration::warn: a pattern of that option which is valid, but seldom what was meant.
  static std::string warn(const Value& options, const char* name);

  /// The option may be null.
  explicit Patterns(const Value& option);

  [[nodiscard]] bool empty() const { return compiled_.empty(); }
  [[nodiscard]] bool any_found_in(std::string_view text) const {
    return std::ranges::any_of(compiled_, [text](const RE2& pattern) {
      return RE2::PartialMatch({text.data(), text.size()}, pattern);
    });
  }

 private:
  /// An RE2 cannot move.
  std::deque<RE2> compiled_;
};

}  // namespace headrace
