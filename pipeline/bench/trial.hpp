// One timed run. It is a process of its own, since only the first run of a process starts CUDA.
#pragma once

#include <sys/resource.h>

#include <stdexcept>
#include <string>

#include "pipeline/bench/site.hpp"
#include "pipeline/config/config.hpp"

namespace headrace::benchmarking {

/// The measurements of one timed run. The times are in seconds.
struct Trial {
  /// The time of the whole process, minus the time spent generating random data.
  double seconds = 0;
  /// The time that all its threads and children spent on cores.
  double cpu_seconds = 0;
  double streaming = 0;
  double finishing = 0;
  /// The time of the uploads, by the GPU's clock.
  double transfer = 0;
  /// The stages' time. On a GPU it is taken by the GPU's clock. On the CPU it is the busy time
  /// divided by the number of workers.
  double kernels = 0;
  /// The following figures come from the `run` object of the result.
  double bytes = 0;
  double records = 0;
  /// The most tokens that any stage has counted.
  double tokens = 0;
  double uploaded = 0;
  double gpu_share = 0;
  std::string bottleneck;
  std::string gpu;
  bool decodes = false;
  bool had_bad_inputs = false;

  /// A run that streams for less than this mostly measures its start-up.
  [[nodiscard]] bool is_steady() const { return streaming >= 0.05; }
};

/// Thrown when a timed run fails. It carries the run's error message.
class FailedTrial : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Spells an override as KEY=VALUE, as `--set` takes it.
std::string as_typed(const Override& change);

/// Times one run. If the pipeline `writes`, its output goes into `site`. Throws FailedTrial,
/// UsageError and Interrupted.
Trial run_trial(Request request, bool writes, const Site& site);

/// Times a command of the shell. It sets only the first two figures, and throws as run_trial()
/// does.
Trial run_other_program(const std::string& command, const Site& site);

double cpu_seconds_in(const rusage& usage);

}  // namespace headrace::benchmarking
