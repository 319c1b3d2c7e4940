#include "stages/text/text_stream.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <exception>
#include <system_error>

#include "headrace/error.hpp"
#include "pipeline/codecs.hpp"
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
  TextStream(std::unique_ptr<InputStream> raw, const std::string& named_encoding,
             const SourceSetup& setup)
      : raw_(std::move(raw)), named_encoding_(&named_encoding), setup_(&setup) {}

  Step read(Buffer room) override {
    Step step = read_until_error(room);
    if (step.ended && error_ && step.size == 0) std::rethrow_exception(error_);
    step.ended &= !error_;
    return step;
  }

  [[nodiscard]] std::uint64_t consumed() const override { return raw_->consumed(); }
  [[nodiscard]] Compression compression() const override { return raw_->compression(); }
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> memory() const override {
    return raw_->memory();
  }

 private:
  Step read_until_error(Buffer room) {
    if (!started_) {
      const Step step = fill();
      if (raw_ended_ || unread_.size() >= FileSource::head_bytes) start();
      if (!started_) return step;
    }
    if (converter_) return read_converted(room);
    if (unread_.size() == 0 && !raw_ended_) return raw_->read(room);
    const std::size_t size = unread_.pop_into(room);
    return {.size = size, .ended = raw_ended_ && unread_.size() == 0};
  }

  /// An error waits until the text before it has been given.
  Step fill() {
    Step step{.ended = true};
    try {
      step = raw_->read(unread_.room());
    } catch (const InputError&) {
      error_ = std::current_exception();
    }
    unread_.push(step.size);
    filled_ += step.size;
    raw_ended_ = step.ended;
    return {.wait_for = step.wait_for};
  }

  void start_again_inside(Compression format) {
    if (compression() != Compression::none) throw InputError("is compressed twice; unpack it once");
    raw_ = setup_->codecs().decompress(format, unread_.waiting(), std::move(raw_));
    unread_.pop(unread_.size());
    filled_ = 0;
    raw_ended_ = false;
    error_ = nullptr;
  }

  void start() {
    const FileFormat format = identify(unread_.waiting(), *named_encoding_);
    if (format.compression != Compression::none) return start_again_inside(format.compression);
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
        if (error == EILSEQ || (error == EINVAL && raw_ended_ && !error_)) {
          throw InputError(
              fmt::format("is not valid {} at byte {}", encoding_, filled_ - unread_.size()));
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
  const SourceSetup* setup_;
  std::uint64_t filled_ = 0;
  std::exception_ptr error_;
  bool raw_ended_ = false;
  bool started_ = false;
  std::string encoding_;
  Converter converter_{nullptr, iconv_close};
  Queue unread_;
  Queue converted_;
};

// To iconv an empty name means the locale's encoding, and a slash starts a flag such as //IGNORE.
std::string check_encoding(const Value& value) {
  const auto& name = value.as<std::string>();
  if (!name.empty() && name.find('/') == std::string::npos && open_converter(name) != nullptr)
    return "";
  return "must be an encoding that `iconv -l` lists, such as latin1, windows-1252 or shift_jis";
}

}  // namespace

Option TextReader::encoding_option() {
  return {.name = "encoding",
          .type = OptionType::text,
          .description =
              "The encoding of inputs that have no byte-order mark: any that `iconv -l` lists.",
          .fallback = "utf-8",
          .check = check_encoding};
}

std::unique_ptr<InputStream> TextReader::decode(std::unique_ptr<InputStream> raw) const {
  return std::make_unique<TextStream>(std::move(raw), encoding_, setup());
}

std::optional<std::size_t> TextReader::data_offset(Bytes head) const {
  return identify(head, encoding_).plain_from();
}

}  // namespace headrace
