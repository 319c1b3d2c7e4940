#pragma once

#include <memory>

#include "headrace/source.hpp"
#include "pipeline/io/mapped_file.hpp"

namespace headrace {

/// An input that several pieces share.
class LargeFile : public MappedFile {
 public:
  LargeFile(InputId id, const Input& input, Descriptor descriptor, std::uint64_t data_offset)
      : MappedFile(input, std::move(descriptor)), id_(id), data_offset_(data_offset) {}

  [[nodiscard]] InputId id() const { return id_; }
  /// Where in the file its stream starts.
  [[nodiscard]] std::uint64_t data_offset() const { return data_offset_; }

 private:
  InputId id_;
  std::uint64_t data_offset_;
};

/// The bytes [begin, end) of a file.
struct FileRange {
  std::shared_ptr<const LargeFile> file;
  std::uint64_t begin;
  std::uint64_t end;
  /// Each chunk is a multiple of this.
  std::uint64_t unit = 1;
  /// Whether a failed read fails the run, and not only the input.
  bool is_needed_whole = false;
};

/// Lends mapped pages, or copies them where it may not. Small chunks are read instead. If the file
/// has shrunk the run fails, since other pieces may have counted what is now gone.
std::unique_ptr<Piece> make_range_piece(FileRange range);

}  // namespace headrace
