#pragma once

#include "pipeline/run.hpp"

namespace headrace {

class OutputFolder;
class Trace;

/// Either may be null.
struct Destinations {
  OutputFolder* out;
  Trace* trace;
};

struct Figures {
  /// The engine's entries of the result's `run`.
  Value::Map run;
  std::vector<std::string> notes;
  /// Spent on making data, which is no part of the run.
  double generating_seconds;
};

/// Streams `result.inputs` through the stages, and fills in the rest of `result` but its `run`.
/// `start` is when the run began, by now().
Figures run_engine(const Config& config, Registry& registry, const RunControl& control,
                   const Destinations& to, double start, Result& result);

}  // namespace headrace
