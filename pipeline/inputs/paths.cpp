#include "pipeline/inputs/paths.hpp"

#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

namespace headrace {

std::string resolve_path(const std::string& base, const std::string& written) {
  namespace fs = std::filesystem;
  const char* const home = std::getenv("HOME");
  if (written.starts_with("~/") && home != nullptr) return home + written.substr(1);
  if (base.empty() || written.starts_with('/')) return written;

  // "configs/../samples" reads better as "samples", and is the same unless "configs" is a link.
  fs::path folder = base;
  std::string_view rest = written;
  std::error_code ignored;
  while (rest.starts_with("../") && folder.has_filename() && folder.filename() != ".." &&
         folder.filename() != "." && fs::is_directory(fs::symlink_status(folder, ignored))) {
    folder = folder.parent_path();
    rest.remove_prefix(rest.find_first_not_of('/', 2) == std::string_view::npos
                           ? rest.size()
                           : rest.find_first_not_of('/', 2));
  }
  const std::string path = folder / rest;
  return path.empty() ? "." : path;
}

std::optional<FileId> file_id(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId{.device = status.st_dev, .inode = status.st_ino};
}

}  // namespace headrace
