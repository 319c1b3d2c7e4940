#pragma once

#include "pipeline/config/config.hpp"

namespace headrace::cli {

/// Sets what libraries read from the environment when they are loaded. Call it before any thread
/// starts.
void prepare_environment();

/// Call it before the first run, while the process has one thread.
void prepare_environment_for(const Config& config);

}  // namespace headrace::cli
