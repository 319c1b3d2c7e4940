#pragma once

#include <deque>
#include <memory>

#include "headrace/io/memory_reservation.hpp"
#include "headrace/state/spool.hpp"
#include "stages/parquet/parquet_writing.hpp"
#include "stages/records/files/documents/settings.hpp"

namespace headrace::writing {

/// What kind of file some records go into.
struct Form {
  FileType type = FileType::text;
  /// A choice of the option `compression`.
  std::string compression = "none";
  /// If the records are yet to be shuffled, they are not compressed, and this is what they will
  /// get.
  std::string later_compression = {};
  /// The header of CSV, the columns of Parquet, or the type of token ids.
  std::string heading = {};
  // How a file for one input differs from that input, which its name must show.
  bool has_other_type = false;
  bool has_other_compression = false;

  [[nodiscard]] bool shares_a_file_with(const Form& other) const;

  void save(StateWriter& out) const {
    out(type, compression, later_compression, heading, has_other_type, has_other_compression);
  }
  void load(StateReader& in);
};

/// Some consecutive records of one input, ready for their file.
struct Slice {
  /// A sparse column takes room for every row of a slice.
  static constexpr std::size_t most_rows = 8192;
  /// A part ends between two slices, so this many make it even to within a few percent.
  static constexpr std::uint64_t least_in_a_part = 16;

  std::uint64_t input = 0;
  std::uint64_t documents = 0;
  Form form = {};
  /// Lines, as one compressed member if need be, or token ids, or a slice of ParquetWriting.
  std::string bytes = {};
  /// Where each record ends in `bytes`. Only token ids, and lines that will be shuffled, have them.
  std::vector<std::uint64_t> ends = {};
  /// While the records are being shuffled, the number by which each is sorted.
  std::vector<std::uint64_t> keys = {};
  /// What the slice adds to its file, and the size of that once it is decompressed.
  std::uint64_t file_bytes = 0;
  std::uint64_t plain_bytes = 0;
  /// See ParquetWriting::Encoded.
  bool stands_alone = false;

  /// Parquet and CSV have fixed columns, which for JSON are known only once all of it has been
  /// seen. Until then a slice is *open*, and keeps such values as compressed JSON Lines. They are
  /// whole records or, if it has `bytes` of Parquet, the values of `open_keys`.
  bool is_open = false;
  std::string open_values = {};
  std::vector<std::string> open_keys = {};

  /// Whether the input has turned out to be corrupt.
  bool is_spoilt = false;
  /// Whether that could yet happen, since the input's checksum comes at its end.
  bool may_be_spoilt = false;

  void take(ParquetWriting::Encoded encoded);
  /// Notes, if need be, that a record ends where the `lines` do so far.
  void end_record(std::string_view lines) {
    if (form.type == FileType::megatron || !form.later_compression.empty())
      ends.push_back(lines.size());
  }
  /// Compresses the lines as the form says.
  void take_lines(std::string lines, int level);
  void keep_open(std::string_view lines);
  [[nodiscard]] std::string open_lines() const;

  void save(StateWriter& out) const;
  void load(StateReader& in);
};

std::string compressed(std::string lines, const std::string& compression, int level);

/// Slices in order. They are moved and never copied while they fit in memory, and otherwise wait on
/// disk.
class SliceQueue {
 public:
  SliceQueue(Spool empty, std::size_t most_in_memory)
      : older_(std::move(empty)), limit_(most_in_memory) {}
  /// This queue keeps as much in memory as it can take from `shared`, which must outlive it.
  SliceQueue(Spool empty, std::atomic<std::uint64_t>& shared)
      : older_(std::move(empty)),
        limit_(older_.most_in_memory()),
        beyond_the_limit_(std::make_unique<MemoryReservation>(shared)) {}

  void add(Slice slice);
  void merge(SliceQueue&& later);
  /// Gives every slice, and forgets it.
  void drain(const std::function<void(Slice)>& take);

  void save(StateWriter& out) const;
  void load(StateReader& in);

 private:
  void spill();
  std::deque<Slice> take_recent();

  Spool older_;
  bool has_older_ = false;
  std::deque<Slice> recent_;
  std::size_t recent_bytes_ = 0;
  std::size_t limit_;
  std::unique_ptr<MemoryReservation> beyond_the_limit_;
};

}  // namespace headrace::writing
