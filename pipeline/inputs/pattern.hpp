#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

/// A shell pattern for paths below a folder, in which `**` stands for any number of folders. One
/// with no slash is tried on names at every depth. One that matches a folder matches all in it.
class Pattern {
 public:
  enum class Case : std::uint8_t { matters, ignored };

  Pattern(std::string_view text, Case letter_case);

  /// `path` is the names that lead from the folder to the file.
  [[nodiscard]] bool matches(std::span<const std::string> path) const;

 private:
  std::vector<std::string> parts_;
  int flags_;
};

/// The paths that a shell pattern with no `**` matches below `base`, in natural order.
std::vector<std::string> expand_glob(const std::string& base, const std::string& pattern);

}  // namespace headrace
