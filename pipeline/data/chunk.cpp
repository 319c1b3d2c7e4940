#include "headrace/data/chunk.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "headrace/io/cached_copy.hpp"

namespace headrace {
namespace {

/// The pinned ring is seldom in a core's own cache, so a longer text is copied with prefetching.
constexpr std::size_t least_bytes_to_prefetch = 256;

[[noreturn]] void fail_for_room() {
  throw std::length_error(
      "a chunk outgrew the room that was set aside for it by output_bytes() or reserve()");
}

}  // namespace

std::string name_of(Kind kind) {
  constexpr std::array names{"bytes", "documents", "frames", "rows", "shots"};
  return names.at(static_cast<std::size_t>(kind));
}

const Segment& Chunk::segment_of(std::uint32_t record) const {
  if (row_bytes == 0)
    return std::ranges::upper_bound(segments, record, {}, &Segment::first_document)[-1];
  const auto start_of = [](const Segment& segment) { return segment.data.data(); };
  return std::ranges::upper_bound(segments, data.data() + (record * row_bytes), {}, start_of)[-1];
}

RecordId Chunk::id_of(std::uint32_t record) const {
  if (!frames.empty()) return frames[record].id();
  const Segment& segment = segment_of(record);
  if (row_bytes == 0) return {segment.input, segment.first_line + documents[record].line};
  const std::uint64_t bytes_before = segment.data.data() - data.data();
  return {segment.input, (segment.position / row_bytes) + record - (bytes_before / row_bytes)};
}

void Chunk::for_each_part(const std::function<void(InputId, bool)>& take) const {
  for (const Segment& segment : segments) take(segment.input, !segment.data.empty());
  for (const Frame& frame : frames) take(frame.input, true);
}

Bytes Chunk::ending_of(const Document& document) const {
  const auto index = static_cast<std::uint32_t>(&document - documents.data());
  const Segment& segment = segment_of(index);
  const bool is_last = index + 1 == segment.first_document + segment.documents;
  return data
      .first(is_last ? segment.data.data() + segment.data.size() - data.data()
                     : documents[index + 1].offset)
      .subspan(document.offset + document.size);
}

Chunk ChunkBuilder::chunk() const {
  const Selection all = Selection::all(frames_.size() + documents_.size());
  if (segments_.empty()) return {.data = {}, .segments = {}, .frames = frames_, .selection = all};
  return {.data = {segments_.front().data.begin(), segments_.back().data.end()},
          .segments = segments_,
          .documents = documents_,
          .selection = all};
}

Segment& ChunkBuilder::add(InputId input, std::uint64_t position, std::size_t size) {
  const bool continues = !segments_.empty() && segments_.back().input == input &&
                         segments_.back().position + segments_.back().data.size() == position;
  if (size > space().size()) fail_for_room();
  if (continues) {
    Bytes& last = segments_.back().data;
    last = {last.data(), last.size() + size};
  } else {
    segments_.push_back({.input = input, .position = position, .data = space().first(size)});
  }
  size_ += size;
  return segments_.back();
}

Segment& ChunkBuilder::add_like(const Segment& segment) {
  Segment& like = segments_.emplace_back(segment);
  like.data = space().first(0);
  like.first_document = documents_.size();
  like.documents = 0;
  return like;
}

void ChunkBuilder::add(Document document, Bytes text, Bytes ending) {
  if (segments_.empty()) throw std::logic_error("it added a document before any add_like(segment)");
  const std::size_t size = text.size() + ending.size();
  if (size > space().size()) fail_for_room();
  // At this file's level of optimisation, GCC 12's ranges::copy would go byte by byte.
  if (may_borrow_ || text.size() < least_bytes_to_prefetch) {
    std::copy(text.begin(), text.end(), space().begin());
  } else {
    copy_through_cache(text, space());
  }
  std::copy(ending.begin(), ending.end(), space().subspan(text.size()).begin());
  document.offset = size_;
  document.size = text.size();
  documents_.push_back(document);
  Segment& last = segments_.back();
  last.data = {last.data.data(), last.data.size() + size};
  ++last.documents;
  size_ += size;
}

void ChunkBuilder::add_rewritten(Document document, Bytes text, Bytes ending) {
  Bytes record(space().data(), text.size() + ending.size());
  if (const RecordFormat* const format = segments_.empty() ? nullptr : segments_.back().format) {
    records_.push_front(document.record_size == 0
                            ? ""
                            : format->with_text({document.record, document.record_size}, text));
    record = bytes_of(records_.front());
  }
  if (record.size() > UINT32_MAX) throw std::length_error("a rewritten record has 4 GiB or more");
  document.record = record.data();
  document.record_size = record.size();
  add(document, text, ending);
}

void ChunkBuilder::reserve(std::size_t size) {
  if (size > buffer_.size()) buffer_ = take(size + padding).first(size);
}

void ChunkBuilder::borrow(const Segment& segment) {
  if (segment.data.size() > buffer_.size()) {
    throw std::length_error("a borrowed chunk is larger than its share of the memory budget");
  }
  segments_.assign(1, segment);
  size_ = segment.data.size();
}

Buffer ChunkBuilder::take(std::size_t size) {
  constexpr std::size_t alignment = 64;
  if (size <= space().size() && size_ % alignment == 0) {
    const Buffer part = space().first(size);
    size_ += std::min(space().size(), (size + alignment - 1) / alignment * alignment);
    return part;
  }
  blocks_.emplace_back(overflow_ != nullptr ? overflow_->take(size) : allocate_on_host(size), size);
  return {blocks_.back().first.get(), size};
}

std::uint64_t ChunkBuilder::held_bytes() const {
  std::uint64_t sum = (segments_.capacity() * sizeof(Segment)) +
                      (frames_.capacity() * sizeof(Frame)) +
                      (documents_.capacity() * sizeof(Document));
  for (const auto& [block, size] : blocks_) sum += size;
  for (const Column& column : key_columns_) sum += column.held_bytes();
  for (const std::string& record : records_) sum += record.capacity();
  return sum;
}

bool ChunkBuilder::holds(const std::uint8_t* byte) const {
  return std::ranges::any_of(blocks_, [byte](const auto& held) {
    const std::uint8_t* const start = held.first.get();
    return std::less_equal()(start, byte) && std::less()(byte, start + held.second);
  });
}

void ChunkBuilder::clear() {
  release();
  size_ = 0;
  segments_.clear();
  frames_.clear();
  documents_.clear();
  for (Column& column : key_columns_) column.clear();
  records_.clear();
  buffer_ = own_buffer_;
}

}  // namespace headrace
