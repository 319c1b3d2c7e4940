#pragma once

#include <map>
#include <optional>

#include <string>
#include <vector>

#include "headrace/parts/input.hpp"
#include "headrace/parts/report.hpp"
#include "headrace/parts/stretch.hpp"
#include "headrace/parts/table.hpp"

namespace headrace {

struct InputProblem {
  /// The input is `partial` if it gave some data before the error, and `failed` if not.
  bool gave_data = false;
  std::string error;
  /// Bad records.
  std::uint64_t skipped = 0;

  [[nodiscard]] const char* status() const { return gave_data ? "partial" : "failed"; }
};

struct StageOutcome {
  std::string name;
  Report report;
  std::vector<Table> tables;

  [[nodiscard]] bool is_empty() const {
    return report.values.empty() && report.charts.empty() && tables.empty();
  }
};

/// What a finished run came to.
struct Outcome {
  Inputs inputs;
  /// Set if the run did only that part of them. It then has no stages.
  std::optional<Shard> shard = {};
  /// An input with no entry was read whole.
  std::map<InputId, InputProblem> problems = {};
  /// Set if the source gives frames. An input with no entry gave none.
  std::optional<std::map<InputId, FrameFacts>> frames = {};
  /// In the config's order, without the stages that report nothing.
  std::vector<StageOutcome> stages = {};
  /// The `run` object of the JSON.
  Value run = {};
  /// The output folder, if it is there.
  std::string folder = {};
  /// Whether an earlier run came to it, and this one had nothing left to do.
  bool is_repeated = false;
};

}  // namespace headrace
