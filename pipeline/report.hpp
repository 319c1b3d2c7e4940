// What a stage returns at the end. The engine renders it as text, JSON and files.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pipeline/value.hpp"

namespace headrace {

/// Takes one row, and returns whether it wants more.
using RowSink = std::function<bool(const Value::List& cells)>;

/// Rows are made as they are written, so a long table is never held as text or as values.
struct Table {
  /// Where a table is shown, beside its file under `--out`.
  enum class Shown : std::uint8_t {
    nowhere,
    first_rows,  ///< Its start in the terminal.
    whole,       ///< All of it in the terminal, and in the JSON results under its name.
  };

  /// One of the declaration's `tables`.
  std::string name;
  std::vector<std::string> columns;
  std::uint64_t rows = 0;
  Shown shown = Shown::nowhere;
  /// Gives the rows in order. It may be called several times.
  std::function<void(const RowSink&)> for_each_row;
};

struct BarChart {
  struct Bar {
    /// The range that the bar stands for, both ends included.
    std::int64_t low;
    std::int64_t high;
    std::uint64_t count;
  };

  std::string x_label;
  /// From left to right. Neighbours are summed where there is no room for all.
  std::vector<Bar> bars;
};

struct Report {
  Value::Map values;
  std::vector<Table> tables = {};
  std::vector<BarChart> charts = {};
};

}  // namespace headrace
