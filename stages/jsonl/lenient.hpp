#pragma once

#include <string>
#include <string_view>

namespace headrace::jsonl {

/// Mends what JSON writers produce but simdjson refuses. A lone surrogate becomes U+FFFD, and each
/// number, NaN or Infinity becomes 0. Anything else that is wrong stays wrong.
std::string made_strict(std::string_view record);

}  // namespace headrace::jsonl
