#pragma once

namespace headrace::cli {

/// Sets what libraries read from the environment when they are loaded. Call it before any thread
/// starts.
void prepare_environment();

}  // namespace headrace::cli
