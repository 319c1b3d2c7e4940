// One timed run. It is a process of its own, since only the first run of a process starts CUDA.
#pragma once

#include <stdexcept>
#include <string>

#include "pipeline/bench/site.hpp"
#include "pipeline/config/config.hpp"

namespace headrace::benchmarking {

/// The times are in seconds.
struct Trial {
  /// Of the whole process, less the making of random data.
  double seconds = 0;
  double streaming = 0;
  double finishing = 0;
  /// By the GPU's clock.
  double transfer = 0;
  /// By the GPU's clock there, and on the CPU the share of one worker.
  double kernels = 0;
  /// As the result has them.
  double bytes = 0;
  double uploaded = 0;
  double gpu_share = 0;
  std::string bottleneck;
  std::string gpu;
  bool decodes = false;
  bool had_bad_inputs = false;
};

/// The run has failed, and this is what it said.
class FailedTrial : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// KEY=VALUE, for `--set`.
std::string as_typed(const Override& change);

/// A pipeline that writes does so in `site`. Throws FailedTrial, UsageError and Interrupted.
Trial run_trial(Request request, bool writes, const Site& site);

}  // namespace headrace::benchmarking
