#include "pipeline/results/unfinished_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

#include "headrace/error.hpp"
#include "headrace/state/spill_file.hpp"
#include "pipeline/inputs/paths.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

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
  later_.reset();
  unsynced_.reset();  // NFS cannot remove a folder while files in it are open.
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

const FileSizes& UnfinishedFiles::sizes() const {
  wait();
  return sizes_;
}

Unsynced& UnfinishedFiles::unsynced() {
  return unsynced_ ? *unsynced_ : unsynced_.emplace(folder_);
}

// Threads that write one file at once each get a descriptor of their own.
OutputFile UnfinishedFiles::open_to_write(const std::string& name, OutputFile::Content content) {
  const fs::path path = folder_ / name;
  std::unique_lock lock(mutex_);
  Unsynced& open_files = unsynced();
  if (content == OutputFile::Content::kept) {
    if (std::optional<OutputFile> file = open_files.take(path)) return std::move(*file);
  }
  lock.unlock();
  make_way_for(path);
  return {path, name == next_state_name ? path : out_ / name, content};
}

void UnfinishedFiles::keep_until_synced(const std::string& name, OutputFile file) {
  std::unique_lock lock(mutex_);
  unsynced().add(fs::path(name).parent_path());
  std::optional<OutputFile> oldest = unsynced().add(std::move(file));
  lock.unlock();
  if (oldest) oldest->close();
}

void UnfinishedFiles::write(const std::string& name, Bytes bytes, std::uint64_t offset) {
  OutputFile file = open_to_write(name, OutputFile::Content::kept);
  file.write(bytes, offset);
  const std::uint64_t end = file.end();
  keep_until_synced(name, std::move(file));

  const std::scoped_lock lock(mutex_);
  std::uint64_t& size = sizes_[name];
  size = std::max(size, end);
}

void UnfinishedFiles::write_later(const std::string& name, std::string bytes, std::uint64_t offset,
                                  std::uint64_t most_queued) {
  const std::uint64_t memory = bytes.capacity();
  later_->post(name, memory, most_queued, [this, name, bytes = std::move(bytes), offset] {
    write(name, bytes_of(bytes), offset);
  });
}

void UnfinishedFiles::discard(const std::string& name) {
  wait();
  const std::scoped_lock lock(mutex_);
  sizes_.erase(name);
}

void UnfinishedFiles::write_whole(const std::string& name, const Writing& writing) {
  wait();
  OutputFile file = open_to_write(name, OutputFile::Content::dropped);
  file.append(writing);
  sizes_[name] = file.end();
  keep_until_synced(name, std::move(file));
}

void UnfinishedFiles::write_next_state(const Writing& writing) {
  write_whole(next_state_name, writing);
  discard(next_state_name);
}

void UnfinishedFiles::sync_spill(const SpillFile& spill) {
  keep_until_synced(spill_name, {folder_ / spill_name, spill.descriptor(), spill.size()});
}

void UnfinishedFiles::add_spill(const SpillFile& spill) {
  wait();
  sync_spill(spill);
  sizes_[spill_name] = spill.size();
}

void UnfinishedFiles::join(const std::string& name, const std::vector<fs::path>& parts,
                           const std::function<void()>& between_blocks) {
  if (sizes().contains(name))
    throw std::logic_error(name + " was written by a shard, and by the merge too");
  make_way_for(folder_ / name);
  if (parts.size() == 1 && linkat(AT_FDCWD, parts[0].c_str(), AT_FDCWD, (folder_ / name).c_str(),
                                  AT_SYMLINK_FOLLOW) == 0) {
    sizes_[name] = fs::file_size(parts[0]);
    return unsynced().add(name);
  }
  write_whole(name, [&](TextSink& out) {
    for (const fs::path& part : parts) copy_to_end(part, out, between_blocks);
  });
}

Unsynced UnfinishedFiles::take_unsynced() {
  wait();
  Unsynced taken = std::move(unsynced());
  unsynced_.reset();
  return taken;
}

void UnfinishedFiles::require_sizes() const {
  for (const auto& [name, size] : sizes()) {
    std::error_code is_missing;
    std::uintmax_t found = fs::file_size(folder_ / name, is_missing);
    if (is_missing) found = fs::file_size(out_ / name, is_missing);
    if (is_missing) throw DamagedState((folder_ / name).string() + " is missing");
    if (found != size) {
      throw DamagedState(fmt::format("{} has {} bytes, though {} were written",
                                     (folder_ / name).string(), found, size));
    }
  }
}

void UnfinishedFiles::commit_next_state() const {
  move_file(folder_ / next_state_name, folder_ / checkpoint_name);
  sync_path(folder_);
  sync_path(out_);
}

void UnfinishedFiles::drop_checkpoint() const {
  if (fs::remove(folder_ / checkpoint_name)) sync_path(folder_);
}

}  // namespace headrace
