#pragma once

#include <map>

#include "pipeline/engine/budget.hpp"
#include "pipeline/engine/reduction.hpp"

#include "headrace/io/shard_range.hpp"
#include "pipeline/results/outcome.hpp"

namespace headrace {

/// Decides whether a bad input or a skipped line ends the run, and throws if it does.
struct FaultPolicy {
  const Plan& plan;
  const Config& config;
  const Inputs& inputs;
  const ShardRange& range;
  const Budget& budget;
  /// The largest memory budget that any earlier run of a resumed job had.
  std::uint64_t earlier_budget;
  /// See RunResources::known_problems.
  const std::map<InputId, InputProblem>* known_problems;

  void check(const Fault& fault) const;
  void check_skips(const Reduction& reduction, bool is_end_of_run) const;
  /// What a message must add to a line's number in this input.
  [[nodiscard]] const char* where_lines_start(InputId input) const;
};

}  // namespace headrace
