#include "pipeline/io/sync.hpp"

#include <fcntl.h>

#include <cerrno>
#include <system_error>

#include "headrace/parts/descriptor.hpp"

namespace headrace {
namespace {

// EINVAL comes from a file system that has nothing to sync there.
void sync_with(int (*call)(int), const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file && (call(file.get()) == 0 || errno == EINVAL)) return;
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot sync " + path.string());
}

}  // namespace

void Unsynced::add(const std::filesystem::path& name) {
  if (!name.empty() && names_.size() <= most_synced_singly && names_.insert(name).second)
    add(name.parent_path());
}

void Unsynced::sync(const std::filesystem::path& folder) const {
  if (names_.size() > most_synced_singly) return sync_with(syncfs, folder);
  for (const std::string& name : names_) sync_path(folder / name);
  sync_path(folder);
}

void sync_path(const std::filesystem::path& path) { sync_with(fsync, path); }

}  // namespace headrace
