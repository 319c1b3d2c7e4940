#pragma once

#include <optional>
#include <vector>

#include "pipeline/io/npy_file.hpp"
#include "pipeline/value.hpp"

namespace headrace {

/// What `add` adds to its rows: an array as long as they are, one row, or a number.
class Addend {
 public:
  /// `with` is a path or a number. Throws UsageError if it does not fit the rows.
  Addend(const Value& with, const RowLayout& rows, std::uint64_t memory);

  [[nodiscard]] Element element() const { return element_; }
  /// The row or the number. Empty if it is streamed.
  [[nodiscard]] Bytes repeated() const { return repeated_; }
  /// Fills `to` with the rows that go with those of the segment.
  void read_beside(const Segment& segment, Buffer to) const;

 private:
  void take_number(const Value& number);
  void take_file(const std::string& path, std::uint64_t memory);

  RowLayout rows_;
  Element element_;
  std::vector<std::uint8_t> repeated_;
  std::unique_ptr<NpyFile> streamed_;
};

}  // namespace headrace
