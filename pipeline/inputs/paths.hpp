#pragma once

#include <sys/stat.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

namespace headrace {

/// A path that a user wrote with `base` in mind, as seen from the working directory. An empty base
/// is the working directory, and `~/` is the home folder.
std::string resolve_path(const std::string& base, const std::string& written);

/// What is the same for every name of one file.
struct FileId {
  std::uint64_t device;
  std::uint64_t inode;

  auto operator<=>(const FileId&) const = default;
};

using FileIds = std::set<FileId>;

/// As Input has it.
std::int64_t modified_of(const struct stat& status);

/// Follows links. Empty if there is no such file.
std::optional<FileId> file_id(const std::string& path);

/// A broken link is there too.
bool is_there(const std::string& path);

/// Whether a name that was read from a file leads to somewhere below the folder that it is for.
bool stays_inside(const std::string& name);

/// The files at any depth, as paths below `folder`.
std::set<std::string> files_below(const std::string& folder);

}  // namespace headrace
