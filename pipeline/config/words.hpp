// Matching and naming the words of a config.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pipeline/chunk.hpp"

namespace headrace {

/// In lower case, with `_` for `-`. Keys, types and choices are compared in this form.
std::string folded(std::string_view word);

inline bool same_word(std::string_view a, std::string_view b) {
  return a.size() == b.size() && folded(a) == folded(b);
}

/// In double quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

/// "a", "a or b", "a, b or c".
std::string one_of(const std::vector<std::string>& words);

/// The end of a message about the unknown `word`: the nearest of `known`, or else all of them.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

std::string name_of(Kind kind);
std::vector<std::string> names_of(const std::vector<Kind>& kinds);

}  // namespace headrace
