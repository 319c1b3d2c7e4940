#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "pipeline/config/config.hpp"
#include "pipeline/modules/registry.hpp"
#include "pipeline/outcome.hpp"
#include "pipeline/placement/policy.hpp"

namespace headrace {

/// What the API's Control has, and what only tests and `bench` need.
struct RunControl {
  const std::atomic<bool>* stop = nullptr;
  std::function<void(const Progress&)> on_progress = {};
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
Outcome run(const Config& config, Registry& registry, const RunControl& control = {});

/// Only the checks of the inputs and the output folder that come before a run.
void preflight(const Config& config, const RunControl& control);

/// Joins the output folders of shards, in any order: see MergeRequest. The
/// config is the shards' own but for its `run`, so the overrides must name `run.out`. Of `control`
/// it uses `stop` and `on_note`. It throws as run() does.
Outcome merge(const std::vector<std::string>& folders, const std::vector<Override>& overrides,
              Registry& registry, const RunControl& control = {});

}  // namespace headrace
