#include "pipeline/io/spill_file.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

namespace headrace {

SpillFile::Extent SpillFile::append(Bytes bytes) {
  std::unique_lock lock(mutex_);
  if (!file_) {
    if (!folder_) folder_ = std::filesystem::temp_directory_path();
    std::string path = *folder_ + "/.headrace-XXXXXX";
    file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!file_) fail();
    unlink(path.c_str());
  }
  const Extent extent{.offset = std::exchange(size_, size_ + bytes.size()), .size = bytes.size()};
  lock.unlock();
  if (!write_at(file_.get(), bytes, extent.offset)) fail();
  return extent;
}

void SpillFile::read(const Extent& extent, void* to) const {
  errno = EIO;
  const ssize_t got = pread(file_.get(), to, extent.size, static_cast<off_t>(extent.offset));
  if (std::cmp_not_equal(got, extent.size)) fail();
}

void SpillFile::discard(const Extent& extent) const {
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            static_cast<off_t>(extent.offset), static_cast<off_t>(extent.size));
}

void SpillFile::fail() const {
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          "cannot keep a temporary file in " + folder_.value_or(""));
}

bool write_at(int file, Bytes bytes, std::uint64_t offset) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0) return false;
    bytes = bytes.subspan(written);
    offset += written;
  }
  return true;
}

}  // namespace headrace
