#pragma once

#include <memory>

#include "headrace/parts/descriptor.hpp"
#include "headrace/source.hpp"
#include "pipeline/io/mapping.hpp"

namespace headrace {

/// An open file that several pieces share.
class LargeFile {
 public:
  LargeFile(InputId id, const Input& input, Descriptor descriptor, std::uint64_t data_offset)
      : id_(id), input_(&input), descriptor_(std::move(descriptor)), data_offset_(data_offset) {}

  [[nodiscard]] InputId id() const { return id_; }
  [[nodiscard]] const Input& input() const { return *input_; }
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  /// Where in the file its stream starts.
  [[nodiscard]] std::uint64_t data_offset() const { return data_offset_; }

 private:
  InputId id_;
  const Input* input_;
  Descriptor descriptor_;
  std::uint64_t data_offset_;
};

/// The bytes [begin, end) of a file, which lie within one mapping.
struct FileRange {
  std::shared_ptr<const LargeFile> file;
  std::shared_ptr<const Mapping> mapping;
  std::uint64_t mapping_offset;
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
