#pragma once

#include <optional>
#include <string>
#include <vector>

namespace headrace {

/// Which inputs a run asks for.
struct InputQuery {
  /// Each a file, a folder, a glob, `-` or `@LIST`.
  std::vector<std::string> paths;
  /// The folder that they are relative to. Empty for the working directory.
  std::string base = {};
  std::vector<std::string> include = {};
  std::vector<std::string> exclude = {};
  /// Matched in any letter case. If there are any, they stand in for an empty `include`.
  std::vector<std::string> extensions = {};
  std::optional<std::size_t> limit = {};
  /// How many times a run goes through them.
  std::size_t repeat = 1;
  /// A folder that no walk enters.
  std::optional<std::string> output_folder = {};
};

}  // namespace headrace
