#include "stages/records/files/documents/slice.hpp"

#include <sstream>

#include "headrace/module/codecs.hpp"
#include "headrace/module/service.hpp"

namespace headrace::writing {
namespace {

class BytesInMemory final : public InputStream {
 public:
  explicit BytesInMemory(std::string_view bytes) : rest_(bytes) {}

  Step read(Buffer room) override {
    const std::size_t size = rest_.copy(reinterpret_cast<char*>(room.data()), room.size());
    rest_.remove_prefix(size);
    consumed_ += size;
    return {.size = size, .ended = rest_.empty()};
  }
  [[nodiscard]] std::uint64_t consumed() const override { return consumed_; }

 private:
  std::string_view rest_;
  std::uint64_t consumed_ = 0;
};

}  // namespace

bool Form::shares_a_file_with(const Form& other) const {
  const auto without_line_ending = [](std::string_view text) {
    return text.substr(0, text.find_last_not_of("\r\n") + 1);
  };
  return type == other.type && without_line_ending(heading) == without_line_ending(other.heading);
}

void Form::load(StateReader& in) {
  in(type, compression, later_compression, heading, has_other_type, has_other_compression);
  StateReader::require(type <= FileType::megatron &&
                       (type == FileType::parquet || compression_named(compression)));
}

std::string compressed(std::string lines, const std::string& compression, int level) {
  const Compression format = compression_named(compression).value_or(Compression::none);
  if (format == Compression::none) return lines;
  return std::string(as_string(service<Codecs>().compress(format, bytes_of(lines), level)));
}

void Slice::take(ParquetWriting::Encoded encoded) {
  form.heading = std::move(encoded.columns);
  bytes = std::move(encoded.slice);
  file_bytes = encoded.page_bytes;
  plain_bytes = encoded.plain_bytes;
  stands_alone = encoded.stands_alone;
}

void Slice::take_lines(std::string lines, int level) {
  plain_bytes = lines.size();
  bytes = lines.empty() ? "" : compressed(std::move(lines), form.compression, level);
  file_bytes = bytes.size();
}

void Slice::keep_open(std::string_view lines) {
  is_open = true;
  plain_bytes += lines.size();
  open_values = as_string(service<Codecs>().compress(Compression::zstd, bytes_of(lines), 1));
}

std::string Slice::open_lines() const {
  const auto stream = service<Codecs>().decompress(Compression::zstd, {},
                                                   std::make_unique<BytesInMemory>(open_values));
  std::string lines;
  std::vector<std::uint8_t> room(128 << 10);
  for (InputStream::Step step; !step.ended; lines += as_string(Bytes(room).first(step.size)))
    step = stream->read(room);
  return lines;
}

void Slice::save(StateWriter& out) const {
  out(input, documents, form, bytes, ends, keys, file_bytes, plain_bytes, stands_alone, is_open,
      open_values, open_keys, is_spoilt, may_be_spoilt);
}

void Slice::load(StateReader& in) {
  in(input, documents, form, bytes, ends, keys, file_bytes, plain_bytes, stands_alone, is_open,
     open_values, open_keys, is_spoilt, may_be_spoilt);
  StateReader::require(std::ranges::is_sorted(ends) &&
                       (ends.empty() || ends.back() == bytes.size()));
}

void SliceQueue::add(Slice slice) {
  recent_bytes_ += sizeof slice + slice.form.heading.size() + slice.bytes.capacity() +
                   slice.open_values.size() +
                   (sizeof(std::uint64_t) * (slice.ends.size() + slice.keys.size()));
  recent_.push_back(std::move(slice));
  if (recent_bytes_ <= limit_) return;
  if (!beyond_the_limit_ || !beyond_the_limit_->grow_to(recent_bytes_ - limit_)) spill();
}

std::deque<Slice> SliceQueue::take_recent() {
  recent_bytes_ = 0;
  if (beyond_the_limit_) beyond_the_limit_->give_back();
  return std::exchange(recent_, {});
}

void SliceQueue::spill() {
  for (std::deque<Slice> all = take_recent(); !all.empty(); all.pop_front()) {
    std::ostringstream saved;
    StateWriter{saved}(all.front());
    older_.add(bytes_of(saved.view()));
    has_older_ = true;
  }
}

void SliceQueue::merge(SliceQueue&& later) {
  if (later.has_older_) {
    spill();
    older_.merge(std::move(later.older_));
    has_older_ = true;
  }
  for (Slice& slice : later.take_recent()) add(std::move(slice));
}

void SliceQueue::drain(const std::function<void(Slice)>& take) {
  older_.drain<char>([&take](std::span<const char> block) {
    std::istringstream saved(std::string(block.begin(), block.end()));
    for (StateReader in(saved); saved.peek() != EOF;) take(in.next<Slice>());
  });
  has_older_ = false;
  for (std::deque<Slice> all = take_recent(); !all.empty(); all.pop_front())
    take(std::move(all.front()));
}

void SliceQueue::save(StateWriter& out) const {
  out(older_, has_older_, std::uint64_t{recent_.size()});
  for (const Slice& slice : recent_) out(slice);
}

void SliceQueue::load(StateReader& in) {
  in(older_, has_older_);
  for (auto left = in.next<std::uint64_t>(); left > 0; --left) add(in.next<Slice>());
}

}  // namespace headrace::writing
