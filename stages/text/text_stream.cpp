#include "stages/text/text_stream.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "pipeline/error.hpp"
#include "pipeline/io/file_source.hpp"
#include "stages/text/file_format.hpp"

namespace headrace {
namespace {

using Converter = std::unique_ptr<void, int (*)(iconv_t)>;

/// Null if iconv does not know the encoding.
Converter open_converter(const std::string& encoding) {
  iconv_t handle = iconv_open("UTF-8", encoding.c_str());
  return {reinterpret_cast<std::intptr_t>(handle) == -1 ? nullptr : handle, iconv_close};
}

/// Bytes that wait to be passed on.
class Queue {
 public:
  // Clearing the bytes would cost more than reading a small file.
  Queue() {}  // NOLINT(*-member-init, *-equals-default)

  [[nodiscard]] std::size_t size() const { return end_ - begin_; }
  Buffer waiting() { return Buffer(bytes_).subspan(begin_, size()); }
  void pop(std::size_t count) { begin_ += count; }

  /// Room at the back, to fill and then push().
  Buffer room() {
    std::memmove(bytes_.data(), waiting().data(), size());
    end_ = size();
    begin_ = 0;
    return Buffer(bytes_).subspan(end_);
  }
  void push(std::size_t count) { end_ += count; }

  std::size_t pop_into(Buffer target) {
    const std::size_t count = std::min(size(), target.size());
    std::memcpy(target.data(), waiting().data(), count);
    pop(count);
    return count;
  }

 private:
  std::array<std::uint8_t, std::size_t{16} << 10> bytes_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

class TextStream final : public InputStream {
 public:
  TextStream(std::unique_ptr<InputStream> raw, const std::string& named_encoding)
      : raw_(std::move(raw)), named_encoding_(&named_encoding) {}

  Step read(Buffer room) override {
    if (!started_) {
      const Step step = fill();
      if (!raw_ended_ && unread_.size() < FileSource::head_bytes) return step;
      start();
    }
    if (converter_) return read_converted(room);
    if (unread_.size() == 0 && !raw_ended_) return raw_->read(room);
    const std::size_t size = unread_.pop_into(room);
    return {.size = size, .ended = raw_ended_ && unread_.size() == 0};
  }

  [[nodiscard]] std::uint64_t consumed() const override {
    return raw_->consumed() - unread_.size();
  }

 private:
  Step fill() {
    const Step step = raw_->read(unread_.room());
    unread_.push(step.size);
    raw_ended_ = step.ended;
    return {.wait_for = step.wait_for};
  }

  void start() {
    const FileFormat format = identify(unread_.waiting(), *named_encoding_);
    started_ = true;
    encoding_ = format.encoding;
    if (!format.refusal.empty()) throw InputError(format.refusal);
    unread_.pop(format.mark_bytes);
    if (format.encoding.empty()) return;
    converter_ = open_converter(format.encoding);
    if (!converter_) {
      throw std::system_error(errno, std::generic_category(), "cannot convert " + format.encoding);
    }
  }

  // Text goes through `converted_` because `room` may be smaller than a character.
  Step read_converted(Buffer room) {
    if (converted_.size() == 0) {
      const int error = convert(unread_.waiting());
      if (converted_.size() == 0) {
        if (error == EILSEQ || (error == EINVAL && raw_ended_)) {
          throw InputError(fmt::format("is not valid {} at byte {}", encoding_, consumed()));
        }
        if (!raw_ended_) return fill();
        convert(std::nullopt);
      }
    }
    const std::size_t size = converted_.pop_into(room);
    return {.size = size, .ended = size == 0};
  }

  /// Returns why iconv stopped early, or 0. With no input, it gives up a letter that it was holding
  /// back for a combining mark.
  int convert(std::optional<Buffer> input) {
    const Buffer output = converted_.room();
    char* from = input ? reinterpret_cast<char*>(input->data()) : nullptr;
    char* to = reinterpret_cast<char*>(output.data());
    std::size_t from_left = input ? input->size() : 0;
    std::size_t to_left = output.size();
    const std::size_t status = iconv(converter_.get(), &from, &from_left, &to, &to_left);
    if (input) unread_.pop(input->size() - from_left);
    converted_.push(output.size() - to_left);
    return status == static_cast<std::size_t>(-1) ? errno : 0;
  }

  std::unique_ptr<InputStream> raw_;
  const std::string* named_encoding_;
  bool raw_ended_ = false;
  bool started_ = false;
  std::string encoding_;
  Converter converter_{nullptr, iconv_close};
  Queue unread_;
  Queue converted_;
};

}  // namespace

// To iconv an empty name means the locale's encoding, and a slash starts a flag such as //IGNORE.
bool is_known_encoding(const std::string& name) {
  return !name.empty() && name.find('/') == std::string::npos && open_converter(name) != nullptr;
}

std::unique_ptr<InputStream> read_as_text(std::unique_ptr<InputStream> raw,
                                          const std::string& named_encoding) {
  return std::make_unique<TextStream>(std::move(raw), named_encoding);
}

}  // namespace headrace
