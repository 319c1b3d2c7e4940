#pragma once

#include <atomic>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>

#include "pipeline/config/config.hpp"
#include "pipeline/modules/registry.hpp"
#include "pipeline/placement/policy.hpp"
#include "pipeline/result.hpp"

namespace headrace {

struct Progress {
  std::uint64_t done_bytes = 0;
  /// Unknown when an input is a pipe.
  std::optional<std::uint64_t> total_bytes;
  /// What the stages have been given, as in the result's `run.bytes`.
  std::uint64_t chunk_bytes = 0;
};

/// Everything here is optional.
struct RunControl {
  /// Set it from any thread, or from a signal handler, and the run throws Interrupted.
  const std::atomic<bool>* stop = nullptr;
  /// Called from workers, one at a time, whenever chunks have been counted. Keep it quick.
  std::function<void(const Progress&)> on_progress = {};
  /// Something that the user should know, such as files that were passed over.
  std::function<void(const std::string&)> on_note = {};

  /// Set it from any thread, and the run drains, clears it, calls `on_drained` and goes on.
  std::atomic<bool>* pause = nullptr;
  /// Called for a pause or a stop, once nothing moves, with a function that saves the run's state.
  std::function<void(const std::function<void(std::ostream&)>& save)> on_drained = {};
  /// What a run of the same stages on the same files saved. Threads, memory, chunk size and device
  /// may differ.
  std::istream* resume_from = nullptr;

  /// Lets nothing overlap, for measuring what that gains.
  bool one_chunk_at_a_time = false;
  /// Takes the place of the policy of `device: auto`. The GPUs are started first, and this is asked
  /// before each round of scheduling.
  std::function<Shares()> shares = {};
};

/// Runs a pipeline, and writes its outputs if the config names a folder. It prints nothing. Throws
/// UsageError if nothing ran, Interrupted after a stop, and anything else if the run failed.
Result run(const Config& config, Registry& registry, const RunControl& control = {});

/// The version of Headrace, such as "0.1.0".
const char* version();

}  // namespace headrace
