#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace headrace {

/// Files and folders below one folder that have changed, and may not be on the disk yet.
class Unsynced {
 public:
  /// With the folders on the way to it.
  void add(const std::filesystem::path& name);
  /// Returns once they, and `folder` itself, would outlast a power cut.
  void sync(const std::filesystem::path& folder) const;

 private:
  /// With more than this, syncing their whole file system once takes less time.
  static constexpr std::size_t most_synced_singly = 64;

  std::set<std::string> names_;
};

/// The same for one file, or for the names in one folder.
void sync_path(const std::filesystem::path& path);

}  // namespace headrace
