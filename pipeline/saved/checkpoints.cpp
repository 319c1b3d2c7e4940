#include "pipeline/saved/checkpoints.hpp"

#include <algorithm>

#include "pipeline/saved/state_file.hpp"
#include "pipeline/timing/stopwatch.hpp"

namespace headrace {
namespace {

constexpr double usual_checkpoint_seconds = 60;
/// By default a run works for at least so many times as long as its last save took.
constexpr double work_per_save = 100;

}  // namespace

Checkpoints::Checkpoints(const Parts& parts) : parts_(parts) { plan_next(0); }

void Checkpoints::plan_next(double last_save) {
  due_at_ = now() + parts_.options.checkpoint_seconds.value_or(
                        std::max(usual_checkpoint_seconds, work_per_save * last_save));
  is_due_ = false;
}

void Checkpoints::look_at_clock() {
  if (is_due_ || now() < due_at_) return;
  pausing_since_ = now();
  is_due_ = true;
}

void Checkpoints::save(const std::function<void(StateWriter&)>& engine) {
  if (!is_due_) pausing_since_ = now();
  wait();
  const double began = now();
  const std::uint64_t spilled = parts_.spill.is_named() ? parts_.spill.size() : 0;
  parts_.files.write_own(UnfinishedFiles::next_state_name, [&](TextSink& file) {
    write_state(file, StateKind::checkpoint, &parts_.spill, [&](StateWriter& out) {
      out(parts_.identity);
      save_inputs(parts_.inputs, out);
      out(parts_.files.sizes(), spilled);
      engine(out);
    });
  });

  Unsynced unsynced = parts_.files.take_unsynced();
  unsynced.add(UnfinishedFiles::next_state_name);
  if (spilled > 0) unsynced.add(UnfinishedFiles::spill_name);
  syncing_ = std::async(std::launch::async, [this, unsynced, unneeded = parts_.spill.hold()] {
    unsynced.sync(parts_.files.folder());
    parts_.files.commit_next_state();
    parts_.spill.release(unneeded);
  });

  ++count_;
  seconds_ += now() - pausing_since_;
  plan_next(now() - began);
}

void Checkpoints::wait() {
  if (syncing_.valid()) syncing_.get();
}

}  // namespace headrace
