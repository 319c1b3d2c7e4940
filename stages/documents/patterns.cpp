#include "stages/documents/patterns.hpp"

#include <fmt/core.h>

#include <span>

namespace headrace {
namespace {

std::span<const Value> listed_in(const Value& option) {
  if (option.is_null()) return {};
  return option.as<Value::List>();
}

}  // namespace

std::string Patterns::check(const Value& option) {
  for (const Value& listed : listed_in(option)) {
    const auto& pattern = listed.as<std::string>();
    if (const RE2 compiled(pattern, RE2::Quiet); !compiled.ok())
      return fmt::format(
          R"(is not in RE2's syntax ({}); that has no look-around or back-references, )"
          R"(and writes \u4e00 as \x{{4e00}})",
          compiled.error());
    if (pattern.find('\b') != std::string::npos)
      return R"(has a backspace, which is what "\b" means in double quotes; use single ones)";
  }
  return "";
}

std::string Patterns::warn(const Value& options, const char* name) {
  static const RE2 ascii_class(R"((?:^|[^\\])(?:\\\\)*\\[bBwW])");
  static const RE2 bare_ranges(R"(^(?:\w-\w)+$)");
  for (const Value& listed : listed_in(options[name])) {
    const auto& pattern = listed.as<std::string>();
    if (RE2::PartialMatch(pattern, ascii_class)) {
      return fmt::format(R"(has \b or \w in its "{}", and those know only ASCII: )"
                         R"(\bcafé\b never matches that word; \pL is any letter)",
                         name);
    }
    if (pattern.size() > 1 && pattern.ends_with('\n')) {
      return fmt::format(
          R"(has a "{}" that ends in a line feed, as a block after | does; |- leaves it off)",
          name);
    }
    if (RE2::PartialMatch(pattern, bare_ranges)) {
      return fmt::format(R"(looks for the very text {0}, since YAML reads [{0}] as a list; )"
                         R"(for the class, write '[{0}]' in a config, and "'[{0}]'" in a shell)",
                         pattern);
    }
  }
  return "";
}

Patterns::Patterns(const Value& option) {
  for (const Value& listed : listed_in(option))
    compiled_.emplace_back(listed.as<std::string>(), RE2::Quiet);
}

}  // namespace headrace
