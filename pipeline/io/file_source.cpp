#include "headrace/file_source.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#include "headrace/error.hpp"
#include "pipeline/io/empty_piece.hpp"
#include "pipeline/io/range_piece.hpp"
#include "pipeline/io/range_stream.hpp"
#include "pipeline/io/stream_piece.hpp"

namespace headrace {
namespace {

/// Opening a file takes about as long as reading this much, so that is what it counts for in a run.
constexpr std::uint64_t opening_cost = std::uint64_t{16} << 10;

}  // namespace

FileSource::FileSource(const SourceSetup& setup)
    : setup_(setup),
      inputs_(&setup.inputs),
      piece_bytes_(setup.piece_bytes),
      next_input_(setup.stretch.first()) {}

Cut FileSource::cut() const {
  if (setup_.boundary == Boundary::byte) return Cut::anywhere;
  return setup_.boundary == Boundary::word ? Cut::at_spaces : Cut::at_lines;
}

std::unique_ptr<Piece> FileSource::next_piece() {
  while (!file_) {
    if (next_input_ == setup_.stretch.end()) return nullptr;
    const InputId id = next_input_++;
    try {
      if (!is_small(id) && start_large_file(id)) continue;
    } catch (const InputError& error) {
      return make_failed_piece({id, error.what()});
    }
    if (setup_.stretch.has_middle_of(id)) return next_whole_files(id);
  }
  return next_range();
}

std::unique_ptr<Piece> FileSource::next_whole_files(InputId first) {
  std::uint64_t cost = (*inputs_)[first].size + opening_cost;
  for (; is_small(first) && next_input_ < setup_.stretch.end() && is_small(next_input_);
       ++next_input_) {
    cost += (*inputs_)[next_input_].size + opening_cost;
    if (cost > piece_bytes_) break;
  }
  return make_stream_piece(*this, {.input = first}, next_input_,
                           [this](InputId id) { return decode(open_stream((*inputs_)[id])); });
}

bool FileSource::is_small(InputId id) const {
  const Input& input = (*inputs_)[id];
  return input.type == Input::Type::file && input.size <= piece_bytes_ &&
         setup_.stretch.has_all_of(id);
}

/// Returns false if the file cannot be split, and throws InputError if that cannot be found out.
bool FileSource::start_large_file(InputId id) {
  const Input& input = (*inputs_)[id];
  if (input.type != Input::Type::file || cut() == Cut::nowhere) return false;
  Descriptor file = open_input(input);
  std::array<std::uint8_t, head_bytes> head{};
  // Files under /sys claim a size that they do not have. A reader of the whole finds out which it
  // is.
  if (pread(file.get(), head.data(), 1, static_cast<off_t>(input.size - 1)) == 0) {
    if (setup_.stretch.has_all_of(id)) return false;
    throw InputError("is shorter than it was when the run began");
  }
  const ssize_t size = pread(file.get(), head.data(), head.size(), 0);
  if (size < 0) throw InputError(read_failure(0, errno));
  const std::optional<std::size_t> start = data_offset(Bytes(head).first(size));
  if (!start || *start >= input.size) return false;

  offset_ = std::max(*start, setup_.stretch.bytes_of(id).begin);
  end_ = setup_.stretch.bytes_of(id).end;
  mapped_.reset();
  if (offset_ < end_) file_ = std::make_shared<LargeFile>(id, input, std::move(file), *start);
  return true;
}

// A little under four chunks, so that the last has room for the end of its last record.
std::unique_ptr<Piece> FileSource::next_range_of_records() {
  const std::shared_ptr<const LargeFile> file = file_;
  const std::uint64_t begin = offset_;

  if (setup_.feeds_gpu() && !mapped_)
    mapped_ = std::make_shared<MappedFile>(file->input().path, file->descriptor());
  offset_ = std::min(end_, begin + (4 * piece_bytes_) - (piece_bytes_ / 16));
  if (offset_ == end_) file_.reset();
  return make_stream_piece(
      *this, {file->id(), begin}, file->id() + 1,
      [file, mapped = mapped_, begin, end = offset_, cut = cut()](InputId /*id*/) {
        return open_range(file, mapped, begin, end, cut);
      });
}

std::unique_ptr<Piece> FileSource::next_range() {
  if (cut() != Cut::anywhere) return next_range_of_records();
  const std::uint64_t size = file_->input().size;
  if (!mapping_ || offset_ == mapping_offset_ + Mapping::usual_bytes) {
    mapping_offset_ = offset_ / Mapping::usual_bytes * Mapping::usual_bytes;
    mapping_ = std::make_shared<Mapping>(file_->descriptor(), mapping_offset_,
                                         std::min(Mapping::usual_bytes, size - mapping_offset_));
  }
  const std::uint64_t end = std::min({((offset_ / piece_bytes_) + 1) * piece_bytes_,
                                      mapping_offset_ + Mapping::usual_bytes, end_});
  std::unique_ptr<Piece> piece = make_range_piece({.file = file_,
                                                   .mapping = mapping_,
                                                   .mapping_offset = mapping_offset_,
                                                   .begin = offset_,
                                                   .end = end});
  offset_ = end;
  if (offset_ == end_) {
    file_.reset();
    mapping_.reset();
  }
  return piece;
}

}  // namespace headrace
