#include "pipeline/inputs/walker.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <utility>

#include "pipeline/error.hpp"
#include "pipeline/inputs/natural_order.hpp"

namespace headrace {

struct Walker::Entry {
  std::string name;
  int error;
  mode_t mode;
  std::uint64_t size;
  FileId id;
};

Walker::Walker(const InputQuery& query, const std::atomic<bool>* stop)
    : limit_(query.limit),
      output_folder_(query.output_folder ? file_id(*query.output_folder) : std::nullopt),
      stop_(stop) {
  for (const std::string& text : query.include) include_.emplace_back(text, Pattern::Case::ignored);
  for (const std::string& text : query.exclude) exclude_.emplace_back(text, Pattern::Case::ignored);
}

void Walker::add_standard_input() {
  if (std::exchange(has_standard_input_, true)) {
    ++passed_over_[Reason::repeat];
    return;
  }
  listing_.inputs.push_back({.path = "-", .type = Input::Type::standard_input});
  if (const std::optional<FileId> id = file_id("/dev/stdin")) listing_.files_read.insert(*id);
}

bool Walker::add_named(const std::string& path) {
  const Entry entry = look_up(AT_FDCWD, path);
  if (entry.error == ENOENT || entry.error == ENOTDIR) return false;
  if (S_ISDIR(entry.mode)) {
    folders_seen_.clear();
    walk(path, entry);
  } else {
    take(path, entry);
  }
  return true;
}

void Walker::add_found(const std::string& path) {
  folders_seen_.clear();
  trail_ = {std::filesystem::path(path.substr(0, path.find_last_not_of('/') + 1)).filename()};
  visit(path, look_up(AT_FDCWD, path));
  trail_.clear();
}

bool Walker::add_matches(const std::string& folder, const Pattern& pattern) {
  glob_ = &pattern;
  glob_matched_ = has_enough();
  add_named(folder);
  glob_ = nullptr;
  return glob_matched_;
}

Walker::Entry Walker::look_up(int folder, std::string name) {
  struct stat status = {};
  const int error = fstatat(folder, name.c_str(), &status, 0) == 0 ? 0 : errno;
  return {.name = std::move(name),
          .error = error,
          .mode = status.st_mode,
          .size = static_cast<std::uint64_t>(status.st_size),
          .id = {.device = status.st_dev, .inode = status.st_ino}};
}

/// Returns an errno, or 0.
int Walker::list_folder(const std::string& path, std::vector<Entry>& entries) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder) return errno;
  errno = 0;
  while (const dirent* const found = readdir(folder.get())) {
    const std::string_view name = found->d_name;
    if (name != "." && name != "..") {
      entries.push_back(look_up(dirfd(folder.get()), std::string(name)));
    }
    errno = 0;
  }
  return errno;
}

// The depth is bounded by the length of a path: past that, a folder cannot be opened.
// NOLINTBEGIN(misc-no-recursion)
void Walker::walk(const std::string& path, const Entry& folder) {
  if (has_enough()) return;
  if (!folders_seen_.insert(folder.id).second) {
    ++passed_over_[Reason::repeat];
    return;
  }
  std::vector<Entry> entries;
  if (const int error = list_folder(path, entries); error != 0) {
    listing_.inputs.push_back({.path = path, .error = error});
  }
  std::ranges::sort(entries, naturally_before, &Entry::name);
  const std::string prefix = path.ends_with('/') ? path : path + '/';
  for (const Entry& entry : entries) {
    if (has_enough()) return;
    if (entry.name.starts_with('.')) {
      ++passed_over_[Reason::hidden];
      continue;
    }
    trail_.push_back(entry.name);
    visit(prefix + entry.name, entry);
    trail_.pop_back();
  }
}

void Walker::visit(const std::string& path, const Entry& entry) {
  const auto matches = [this](const Pattern& pattern) { return pattern.matches(trail_); };
  const bool is_folder = S_ISDIR(entry.mode);
  if (glob_ != nullptr && !is_folder) {
    if (!matches(*glob_)) return;
    glob_matched_ = true;
  }
  const bool included = is_folder || include_.empty() || std::ranges::any_of(include_, matches);
  if (!included || std::ranges::any_of(exclude_, matches)) {
    ++passed_over_[Reason::pattern];
  } else if (is_folder && entry.id == output_folder_) {
    ++passed_over_[Reason::output];
  } else if (is_folder) {
    walk(path, entry);
  } else if (entry.error != 0 || S_ISREG(entry.mode)) {
    take(path, entry);
  } else {
    ++passed_over_[Reason::special];
  }
}
// NOLINTEND(misc-no-recursion)

void Walker::take(const std::string& path, const Entry& entry) {
  if (has_enough()) return;
  if (entry.error != 0) {
    listing_.inputs.push_back({.path = path, .error = entry.error});
  } else if (!listing_.files_read.insert(entry.id).second) {
    ++passed_over_[Reason::repeat];
  } else if (S_ISREG(entry.mode)) {
    listing_.inputs.push_back({.path = path, .size = entry.size});
  } else {
    listing_.inputs.push_back({.path = path, .type = Input::Type::pipe});
  }
}

/// One input past the limit shows that the limit left something out.
bool Walker::has_enough() const {
  if (stop_ != nullptr && *stop_) throw Interrupted();
  return limit_ && listing_.inputs.size() > *limit_;
}

Listing Walker::finish() {
  if (limit_ && listing_.inputs.size() > *limit_) {
    listing_.limited = true;
    listing_.inputs.resize(*limit_);
  }
  constexpr std::array reasons{"hidden", "left out by include or exclude",
                               "already taken under this or another name", "not a regular file",
                               "the output folder"};
  std::vector<std::string> parts;
  parts.reserve(passed_over_.size());
  for (const auto& [reason, count] : passed_over_) {
    parts.push_back(fmt::format("{} {} ({})", count, count == 1 ? "name" : "names",
                                reasons.at(static_cast<std::size_t>(reason))));
  }
  if (!parts.empty()) {
    listing_.notes.push_back(fmt::format("passed over {}", fmt::join(parts, ", ")));
  }
  return std::move(listing_);
}

}  // namespace headrace
