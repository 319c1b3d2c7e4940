#include "pipeline/io/file_source.hpp"

#include <algorithm>
#include <array>

#include "pipeline/error.hpp"
#include "pipeline/io/range_piece.hpp"
#include "pipeline/io/stream_piece.hpp"

namespace headrace {
namespace {

/// Opening a file takes about as long as reading this much, so that is what it counts for in a run.
constexpr std::uint64_t opening_cost = std::uint64_t{16} << 10;

}  // namespace

FileSource::FileSource(const SourceSetup& setup)
    : inputs_(&setup.inputs), piece_bytes_(setup.piece_bytes) {}

std::unique_ptr<Piece> FileSource::next_piece() {
  if (file_) return next_range();
  if (next_input_ == inputs_->size()) return nullptr;

  const InputId first = next_input_++;
  if (is_small((*inputs_)[first])) {
    std::uint64_t cost = (*inputs_)[first].size + opening_cost;
    for (; next_input_ < inputs_->size() && is_small((*inputs_)[next_input_]); ++next_input_) {
      cost += (*inputs_)[next_input_].size + opening_cost;
      if (cost > piece_bytes_) break;
    }
  } else if (start_large_file(first)) {
    return next_range();
  }
  return make_stream_piece(*this, *inputs_, first, next_input_);
}

bool FileSource::is_small(const Input& input) const {
  return input.type == Input::Type::file && input.size <= piece_bytes_;
}

// Whatever goes wrong here is met again, and reported, when the file is read as a stream.
bool FileSource::start_large_file(InputId id) {
  const Input& input = (*inputs_)[id];
  if (input.type != Input::Type::file) return false;
  Descriptor file;
  try {
    file = open_input(input);
  } catch (const InputError&) {
    return false;
  }
  // Files under /sys claim a size that they do not have.
  std::array<std::uint8_t, head_bytes> head{};
  if (pread(file.get(), head.data(), 1, static_cast<off_t>(input.size - 1)) != 1) return false;
  const ssize_t size = pread(file.get(), head.data(), head.size(), 0);
  if (size <= 0) return false;
  const std::optional<std::size_t> start = data_offset(Bytes(head).first(size));
  if (!start || *start >= input.size) return false;

  file_ = std::make_shared<LargeFile>(id, input, std::move(file), *start);
  offset_ = *start;
  return true;
}

std::unique_ptr<Piece> FileSource::next_range() {
  const std::uint64_t size = file_->input().size;
  if (!mapping_ || offset_ == mapping_offset_ + Mapping::usual_bytes) {
    mapping_offset_ = offset_ / Mapping::usual_bytes * Mapping::usual_bytes;
    mapping_ = std::make_shared<Mapping>(file_->descriptor(), mapping_offset_,
                                         std::min(Mapping::usual_bytes, size - mapping_offset_));
  }
  const std::uint64_t end = std::min({((offset_ / piece_bytes_) + 1) * piece_bytes_,
                                      mapping_offset_ + Mapping::usual_bytes, size});
  std::unique_ptr<Piece> piece = make_range_piece({.file = file_,
                                                   .mapping = mapping_,
                                                   .mapping_offset = mapping_offset_,
                                                   .begin = offset_,
                                                   .end = end});
  offset_ = end;
  if (offset_ == size) {
    file_.reset();
    mapping_.reset();
  }
  return piece;
}

}  // namespace headrace
