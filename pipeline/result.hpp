#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "pipeline/input.hpp"
#include "pipeline/report.hpp"

namespace headrace {

struct InputProblem {
  /// The input is `partial` if it gave some data before the error, and `failed` if not.
  bool gave_data;
  std::string error;

  [[nodiscard]] const char* status() const { return gave_data ? "partial" : "failed"; }
};

struct StageResult {
  std::string name;
  Report report;
};

/// What a finished run came to.
struct Result {
  std::shared_ptr<const Inputs> inputs;
  /// An input with no entry was read whole.
  std::map<InputId, InputProblem> problems = {};
  /// In the config's order, without the stages that report nothing.
  std::vector<StageResult> stages = {};
  /// The `run` object of the JSON.
  Value run = {};
  /// The states from which the tables are made.
  std::shared_ptr<const void> states = {};
};

}  // namespace headrace
