#include "pipeline/io/mapped_file.hpp"

#include "headrace/parts/input_stream.hpp"

namespace headrace {

bool MappedFile::lend(std::uint64_t offset, std::size_t size,
                      const std::function<void(Bytes)>& use) {
  const std::uint64_t begin = offset / Mapping::usual_bytes * Mapping::usual_bytes;
  const std::shared_ptr<const Mapping> window = window_at(begin, offset + size - begin);
  if (window->bytes().empty()) return false;
  const Bytes part = window->bytes().subspan(offset - begin, size);
  const bool is_loaded = Mapping::load(part);
  if (is_loaded) use(part);
  window->drop(part);
  if (window->damaged() || size_of(descriptor_) < offset + size) fail_shrunk(file_);
  return is_loaded;
}

std::shared_ptr<const Mapping> MappedFile::window_at(std::uint64_t begin, std::size_t least_bytes) {
  constexpr std::size_t most_windows = 4;
  const std::scoped_lock lock(mutex_);
  if (!windows_.contains(begin) && windows_.size() == most_windows)
    windows_.erase(windows_.begin());
  std::shared_ptr<const Mapping>& window = windows_[begin];
  if (!window || window->bytes().size() < least_bytes) {
    window = std::make_shared<Mapping>(
        descriptor_, begin, std::max<std::size_t>(least_bytes, 2 * Mapping::usual_bytes));
  }
  return window;
}

}  // namespace headrace
