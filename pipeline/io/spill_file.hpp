#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "pipeline/chunk.hpp"
#include "pipeline/io/descriptor.hpp"

namespace headrace {

/// A temporary file with no name, made when it is first needed. Thread-safe.
class SpillFile {
 public:
  struct Extent {
    std::uint64_t offset;
    std::uint64_t size;
  };

  /// With no folder, it lies in TMPDIR.
  explicit SpillFile(std::optional<std::string> folder) : folder_(std::move(folder)) {}

  Extent append(Bytes bytes);
  void read(const Extent& extent, void* to) const;
  /// Gives the space back to the file system.
  void discard(const Extent& extent) const;

 private:
  [[noreturn]] void fail() const;

  std::optional<std::string> folder_;
  std::mutex mutex_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

/// Writes all of `bytes`. If it cannot, it returns false, and errno says why.
bool write_at(int file, Bytes bytes, std::uint64_t offset);

}  // namespace headrace
