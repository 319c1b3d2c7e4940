#pragma once

#include "pipeline/run.hpp"

namespace headrace {

class OutputFolder;

/// Takes `result.inputs` through the config's stages, and fills in the stages' reports and the
/// inputs' problems. Returns what it used and measured, for the result's `run`.
Value::Map run_engine(const Config& config, Registry& registry, const RunControl& control,
                      OutputFolder* out, Result& result);

}  // namespace headrace
