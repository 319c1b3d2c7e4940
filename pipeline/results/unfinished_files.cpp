#include "pipeline/results/unfinished_files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "headrace/error.hpp"
#include "headrace/parts/spill_file.hpp"
#include "pipeline/inputs/paths.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

/// A failure is met again by what uses the path.
void make_way_for(const fs::path& path) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
}

void copy_to_end(const fs::path& from, TextSink& out, const std::function<void()>& between_blocks) {
  const Descriptor file(open(from.c_str(), O_RDONLY | O_CLOEXEC));
  std::string block(std::size_t{1} << 20, '\0');
  for (ssize_t size = 1; size > 0; out << std::string_view(block).substr(0, size)) {
    between_blocks();
    size = file ? read(file.get(), block.data(), block.size()) : -1;
    if (const int error = errno; size < 0)
      throw std::system_error(error, std::generic_category(), "cannot read " + from.string());
  }
}

}  // namespace

void FileSizes::save(StateWriter& out) const {
  out(std::uint64_t{size()});
  for (const auto& [name, bytes] : *this) out(name, bytes);
}

void FileSizes::load(StateReader& in) {
  for (auto left = in.next<std::uint64_t>(); left > 0; --left) {
    const auto entry = insert(end(), {in.next<std::string>(), in.next<std::uint64_t>()});
    StateReader::require(stays_inside(entry->first));
  }
}

UnfinishedFiles::~UnfinishedFiles() {
  std::error_code ignored;
  if (is_taken_) fs::remove_all(has_checkpoint() ? folder_ / next_state_name : folder_, ignored);
}

bool UnfinishedFiles::has_checkpoint() const { return is_there(folder_ / checkpoint_name); }

void UnfinishedFiles::start_afresh() {
  take_over({});
  drop_checkpoint();
  fs::remove_all(folder_);
  fs::create_directory(folder_);
}

void UnfinishedFiles::restore(FileSizes sizes) {
  for (const auto& [name, size] : sizes) {
    std::error_code is_missing;
    const std::uintmax_t found = fs::file_size(folder_ / name, is_missing);
    if (is_missing || found < size)
      throw DamagedState((folder_ / name).string() + " is missing, or cut short");
    if (found > size) fs::resize_file(folder_ / name, size);
  }
  for (const std::string& name : files_below(folder_)) {
    if (!sizes.contains(name) && name != checkpoint_name && name != spill_name)
      fs::remove(folder_ / name);
  }
  take_over(std::move(sizes));
}

void UnfinishedFiles::take_over(FileSizes sizes) {
  is_taken_ = true;
  sizes_ = std::move(sizes);
}

void UnfinishedFiles::write(const std::string& name, Bytes bytes, std::uint64_t offset) {
  const fs::path path = folder_ / name;
  make_way_for(path);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!file || !write_at(file.get(), bytes, offset)) fail_to_write(out_ / name);

  const std::scoped_lock lock(mutex_);
  std::uint64_t& size = sizes_[name];
  if (!bytes.empty()) size = std::max(size, offset + bytes.size());
  unsynced_.add(name);
}

void UnfinishedFiles::discard(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  sizes_.erase(name);
}

void UnfinishedFiles::write_whole(const std::string& name, const Writing& writing) {
  write_own(name, writing);
  add(name);
}

void UnfinishedFiles::write_own(const std::string& name, const Writing& writing) const {
  const std::string shown_as = name == next_state_name ? folder_ / name : out_ / name;
  make_way_for(folder_ / name);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      std::fopen((folder_ / name).c_str(), "we"), std::fclose);
  TextSink out(file.get(), shown_as);
  if (!file) out.fail();
  writing(out);
  out.flush();
}

void UnfinishedFiles::add(const std::string& name) {
  sizes_[name] = fs::file_size(folder_ / name);
  unsynced_.add(name);
}

void UnfinishedFiles::join(const std::string& name, const std::vector<fs::path>& parts,
                           const std::function<void()>& between_blocks) {
  if (sizes_.contains(name))
    throw std::logic_error(name + " was written by a shard, and by the merge too");
  make_way_for(folder_ / name);
  if (parts.size() == 1 && linkat(AT_FDCWD, parts[0].c_str(), AT_FDCWD, (folder_ / name).c_str(),
                                  AT_SYMLINK_FOLLOW) == 0)
    return add(name);
  write_whole(name, [&](TextSink& out) {
    for (const fs::path& part : parts) copy_to_end(part, out, between_blocks);
  });
}

void UnfinishedFiles::commit_next_state() const {
  move_file(folder_ / next_state_name, folder_ / checkpoint_name);
  sync_path(folder_);
  sync_path(out_);
}

void UnfinishedFiles::drop_checkpoint() const {
  if (fs::remove(folder_ / checkpoint_name)) sync_path(folder_);
}

void move_file(const fs::path& from, const fs::path& to) {
  make_way_for(to);
  if (std::rename(from.c_str(), to.c_str()) == 0) return;
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot move a file to " + to.string());
}

}  // namespace headrace
