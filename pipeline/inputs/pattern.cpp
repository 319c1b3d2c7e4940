#include "pipeline/inputs/pattern.hpp"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "pipeline/inputs/natural_order.hpp"
#include "pipeline/inputs/paths.hpp"

namespace headrace {

Pattern::Pattern(std::string_view text, Case letter_case)
    : flags_(letter_case == Case::ignored ? FNM_CASEFOLD : 0) {
  while (text.ends_with('/')) text.remove_suffix(1);
  if (text.find('/') == std::string_view::npos) parts_.emplace_back("**");
  for (const auto& part : std::filesystem::path(text).relative_path()) {
    if (part != ".") parts_.push_back(part);
  }
}

// On a mismatch only the last `**` takes one more name, which keeps the time quadratic at worst.
bool Pattern::matches(std::span<const std::string> path) const {
  std::size_t part = 0;
  std::size_t name = 0;
  std::size_t part_after_stars = 0;
  std::size_t name_after_stars = 0;
  while (part < parts_.size()) {
    if (parts_[part] == "**") {
      part_after_stars = ++part;
      name_after_stars = name;
    } else if (name < path.size() &&
               fnmatch(parts_[part].c_str(), path[name].c_str(), flags_) == 0) {
      ++part;
      ++name;
    } else if (part_after_stars != 0 && name_after_stars < path.size()) {
      part = part_after_stars;
      name = ++name_after_stars;
    } else {
      return false;
    }
  }
  return true;
}

std::vector<std::string> expand_glob(const std::string& base, const std::string& pattern) {
  std::string literal_base;
  for (const char c : base) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) literal_base += '\\';
    literal_base += c;
  }
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> release(&found, globfree);
  glob(resolve_path(literal_base, pattern).c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::ranges::sort(paths, naturally_before);
  return paths;
}

}  // namespace headrace
