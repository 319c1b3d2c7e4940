#include "pipeline/results/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include "headrace/state/spill_file.hpp"

namespace headrace {

OutputFile::OutputFile(std::string path, std::string shown_as, Content content)
    : path_(std::move(path)),
      shown_as_(std::move(shown_as)),
      file_(open(path_.c_str(),
                 O_WRONLY | O_CREAT | O_CLOEXEC | (content == Content::dropped ? O_TRUNC : 0),
                 0666)) {
  if (!file_) fail_to_write(shown_as_);
}

// The duplicate descriptor shares the writer's open file, and with it the errors that have yet to
// be reported.
OutputFile::OutputFile(const std::string& path, const Descriptor& writer, std::uint64_t size)
    : path_(path), shown_as_(path), file_(fcntl(writer.get(), F_DUPFD_CLOEXEC, 0)), end_(size) {
  if (!file_) fail_to_write(shown_as_);
}

void OutputFile::write(Bytes bytes, std::uint64_t offset) {
  if (!write_at(file_.get(), bytes, offset)) fail_to_write(shown_as_);
  if (!bytes.empty()) end_ = std::max(end_, offset + bytes.size());
  // The disk starts on each full block now, which leaves the final sync little to wait for. That
  // sync also reports any error.
  constexpr std::uint64_t block = 2 << 20;
  const auto begin = static_cast<off_t>(offset / block * block);
  if (const auto end = static_cast<off_t>((offset + bytes.size()) / block * block); end > begin)
    sync_file_range(file_.get(), begin, end - begin, SYNC_FILE_RANGE_WRITE);
}

// The stream only buffers. It has no descriptor of its own, whose close would have to be checked.
void OutputFile::append(const Writing& writing) {
  cookie_io_functions_t calls = {};
  calls.write = [](void* cookie, const char* text, std::size_t size) -> ssize_t {
    OutputFile& self = *static_cast<OutputFile*>(cookie);
    if (!write_at(self.file_.get(), bytes_of({text, size}), self.end_)) return 0;
    self.end_ += size;
    return static_cast<ssize_t>(size);
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(fopencookie(this, "w", calls),
                                                               std::fclose);
  TextSink out(stream.get(), shown_as_);
  if (!stream) out.fail();
  writing(out);
  out.flush();
}

void OutputFile::close() {
  if (!file_.close()) fail_to_write(shown_as_);
}

// EINVAL comes from a file system that has nothing to sync.
void OutputFile::finish() {
  if (fsync(file_.get()) != 0 && errno != EINVAL) fail_to_write(shown_as_);
  close();
  if (const std::uintmax_t size = std::filesystem::file_size(path_); size < end_) {
    throw std::runtime_error(fmt::format(
        "cannot write {}: the file system kept {} of its {} bytes, and reported no error",
        shown_as_, size, end_));
  }
}

void publish_file(const std::filesystem::path& aside, const std::filesystem::path& path,
                  const OutputFile::Writing& writing) try {
  OutputFile file(aside, path, OutputFile::Content::dropped);
  file.append(writing);
  file.finish();
  move_file(aside, path);
} catch (...) {
  unlink(aside.c_str());
  throw;
}

void move_file(const std::filesystem::path& from, const std::filesystem::path& to) {
  make_way_for(to);
  if (std::rename(from.c_str(), to.c_str()) == 0) return;
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot move a file to " + to.string());
}

void make_way_for(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
}

}  // namespace headrace
