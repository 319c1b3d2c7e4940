#pragma once

#include <atomic>
#include <functional>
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
  /// The part of `done_bytes` that earlier runs did.
  std::uint64_t resumed_bytes = 0;
};

/// Everything here is optional.
struct RunControl {
  /// Set it from any thread, or from a signal handler, and the run throws Interrupted, after a
  /// checkpoint if it saves them.
  const std::atomic<bool>* stop = nullptr;
  /// Called from workers, one at a time, whenever chunks have been counted. Keep it quick.
  std::function<void(const Progress&)> on_progress = {};
  /// Something that the user should know, such as files that were passed over.
  std::function<void(const std::string&)> on_note = {};

  /// Lets nothing overlap, for measuring what that gains.
  bool one_chunk_at_a_time = false;
  /// Takes the place of the policy of `device: auto`. The GPUs are started first, and this is asked
  /// before each round of scheduling.
  std::function<Shares()> shares = {};

  /// Passes a note on, unless it is empty.
  void say(const std::string& note) const {
    if (on_note && !note.empty()) on_note(note);
  }
};

/// Runs a pipeline, and writes its outputs if the config names a folder. It prints nothing. Throws
/// UsageError if nothing ran, Interrupted after a stop, and anything else if the run failed.
Result run(const Config& config, Registry& registry, const RunControl& control = {});

/// Joins the output folders of a job's shards, in any order, into what a single run gives. The
/// config is the shards' own but for its `run`, so the overrides must name `run.out`. Of `control`
/// it uses `stop` and `on_note`. It throws as run() does.
Result merge(const std::vector<std::string>& folders, const std::vector<Override>& overrides,
             Registry& registry, const RunControl& control = {});

/// The version of Headrace, such as "0.1.0".
const char* version();

}  // namespace headrace
