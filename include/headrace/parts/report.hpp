// What a stage returns at the end. The engine renders it as text, JSON and files.
#pragma once

#include <string>
#include <vector>

#include "headrace/value.hpp"

namespace headrace {

struct BarChart {
  struct Bar {
    /// The range that the bar stands for, both ends included.
    std::int64_t low;
    std::int64_t high;
    std::uint64_t count;
  };

  std::string x_label;
  /// From left to right, with no gap: an empty range gets a bar too. Neighbours are summed where
  /// there is no room for all.
  std::vector<Bar> bars;
};

struct Report {
  Value::Map values;

  std::vector<BarChart> charts = {};
  /// What the user should know, each to follow the stage's name. They go to standard error.
  std::vector<std::string> notes = {};
};

}  // namespace headrace
