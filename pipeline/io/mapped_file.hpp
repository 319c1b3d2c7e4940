#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "headrace/parts/input.hpp"
#include "pipeline/io/mapping.hpp"

namespace headrace {

/// A file that is read through mappings, roughly from front to back. Thread-safe.
class MappedFile {
 public:
  /// The descriptor must outlive it.
  MappedFile(std::string path, int descriptor)
      : file_{.path = std::move(path)}, descriptor_(descriptor) {}

  /// The bytes are resident only during the call of `use`. Returns false, without that call, if
  /// they cannot be mapped. Throws if the file has shrunk.
  bool lend(std::uint64_t offset, std::size_t size, const std::function<void(Bytes)>& use);

 private:
  std::shared_ptr<const Mapping> window_at(std::uint64_t begin, std::size_t least_bytes);

  Input file_;
  int descriptor_;
  std::mutex mutex_;
  /// The last few, by where they begin.
  std::map<std::uint64_t, std::shared_ptr<const Mapping>> windows_;
};

}  // namespace headrace
