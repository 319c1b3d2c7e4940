#pragma once

#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

#include "kernels/array/element.hpp"
#include "pipeline/chunk.hpp"

namespace headrace {

using kernels::Element;

/// What each row of a stream is. It is the same for the whole run.
struct RowShape {
  Element element = {};
  /// An array's axes after its first. A row of a 1-D array is one number, and has none.
  std::vector<std::uint64_t> axes = {};

  bool operator==(const RowShape&) const = default;

  [[nodiscard]] std::uint64_t columns() const {
    return std::reduce(axes.begin(), axes.end(), std::uint64_t{1}, std::multiplies());
  }
  [[nodiscard]] std::uint64_t bytes() const { return columns() * element.bytes; }
  /// The axes of an array of such rows.
  [[nodiscard]] std::vector<std::uint64_t> with_rows(std::uint64_t rows) const {
    std::vector all = axes;
    all.insert(all.begin(), rows);
    return all;
  }
};

/// The inputs as one matrix, known before any of it is read. A chunk of rows has one segment, of
/// whole rows.
struct RowLayout {
  /// How many rows come before an input.
  struct Start {
    std::uint64_t present = 0;
    /// By the headers. More than are present, behind a file that is cut short.
    std::uint64_t declared = 0;
  };

  RowShape shape = {};
  /// For each input, and then for the end.
  std::shared_ptr<const std::vector<Start>> starts = {};

  /// Of the segment's first row, within its input.
  [[nodiscard]] std::uint64_t row_of(const Segment& segment) const {
    return segment.position / shape.bytes();
  }
};

}  // namespace headrace
