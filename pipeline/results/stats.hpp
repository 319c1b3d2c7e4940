// Where the time went, from a result's `run`.
#pragma once

#include <string>
#include <vector>

#include "headrace/value.hpp"
#include "pipeline/results/text_sink.hpp"

namespace headrace {

struct TimeRow {
  /// As `bottleneck` would name it.
  std::string part;
  double busy;
  double gpu;
  double waiting;
};

/// In the order in which a chunk meets them, without the parts that the run did not have.
std::vector<TimeRow> time_rows(const Value& run);

/// A few sentences on its length, its placement and its memory.
std::vector<std::string> summary_of(const Value& run);

void write_stats(const Value& run, TextSink& out);

}  // namespace headrace
