#pragma once

#include "headrace/module/stage_setup.hpp"
#include "stages/records/files/documents/output_names.hpp"

namespace headrace::writing {

/// How far the files have got.
struct Progress {
  struct OpenFile {
    std::string name;
    /// The input of the latest slice.
    std::uint64_t input = 0;
    Form form = {};
    /// What has been written.
    std::uint64_t bytes = 0;
    std::uint64_t documents = 0;

    // For Parquet: the slices of the next row group with their sizes, and the entries of the row
    // groups that have been written.
    std::vector<std::string> slices = {};
    std::uint64_t slices_file_bytes = 0;
    std::uint64_t slices_memory = 0;
    std::vector<std::string> entries = {};
  };

  explicit Progress(Spool empty) : token_counts(std::move(empty)) {}

  /// Its name is empty if no file is open.
  OpenFile open;
  /// If that is a file of token ids, the length of each of its documents.
  Spool token_counts;
  std::uint64_t parts = 0;
  /// The documents in the finished files.
  std::uint64_t documents = 0;
  /// How many parts were ended early since their columns differed from those of the next input, and
  /// a sentence about the first.
  std::uint64_t early_ends = 0;
  std::string first_early_end;

  void save(StateWriter& out) const;
  void load(StateReader& in);
};

/// Puts slices that are not open into files, in order. It is not thread-safe. The files are
/// complete only after StageFolder::wait().
class FileMaker {
 public:
  FileMaker(const StageSetup& setup, Settings settings);

  void add(Slice slice, Progress& progress) const;
  /// Finishes the open file, if there is one.
  void close(Progress& progress) const;
  /// Removes the open file, if it is that of the input.
  void discard(std::uint64_t input, Progress& progress) const;

 private:
  [[nodiscard]] bool ends_part_before(const Slice& slice, Progress& progress) const;
  /// A part of token ids ends with the last document that fits, whatever the slices are.
  void add_tokens(Slice slice, Progress& progress) const;
  void start(const Slice& slice, Progress& progress) const;
  void append(std::string bytes, Progress::OpenFile& file) const;
  void write_row_group(Progress::OpenFile& file) const;

  Settings settings_;
  const StageFolder* folder_;
  const Inputs* inputs_;
  std::function<bool(InputId)> has_failed_;
  OutputNames names_;
  std::uint64_t row_group_bytes_;
  std::uint64_t most_queued_;
};

}  // namespace headrace::writing
