#include "pipeline/run/passes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "headrace/io/changes.hpp"
#include "pipeline/engine/trace.hpp"
#include "pipeline/output/checkpoints.hpp"
#include "pipeline/output/output_folder.hpp"
#include "pipeline/output/saved_outcome.hpp"
#include "pipeline/plan/pass.hpp"
#include "pipeline/run/decisions.hpp"
#include "pipeline/run/ending.hpp"
#include "pipeline/run/pass_figures.hpp"
#include "pipeline/run/pipe_copies.hpp"

namespace headrace {
namespace {

// The stages of the first pass find fault with their files as they are made.
void check_before_reading(const Config& config, const Inputs& inputs) {
  for (const StageConfig& stage : config.stages) {
    const Declaration& declared = stage.type->declaration;
    try {
      if (declared.check_inputs != nullptr) declared.check_inputs(stage.options, inputs);
      if (stage.pass > 0 && declared.check_files != nullptr) declared.check_files(stage.options);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("stage \"{}\" cannot start: {}", stage.name, error.what()));
    }
  }
}

class Passes {
 public:
  Passes(const Config& config, const RunControl& control, const RunResources& with,
         const Identity& identity, Outcome& result)
      : config_(&config),
        control_(&control),
        with_(with),
        result_(&result),
        copies_(result.inputs, config.run.temp, control),
        decisions_({config, control, with, identity, result.inputs,
                    [this](StateWriter& out) { save(out, /*is_streaming=*/false); }}),
        count_(config.passes()),
        figures_(config) {
    const ShardRange::Range own =
        ShardRange(result.inputs, config.run.shard.value_or(Shard{})).bytes();
    bytes_of_a_pass_ = own.end - own.begin;
    reading_passes_ = count_ - (Pass(config, count_ - 1).reads_inputs() ? 0 : 1);
    result.cuda_updates.resize(config.stages.size());
    if (with.resumed != nullptr) load(*with.resumed);
  }

  Figures run(Registry& registry, double start) {
    for (; pass_ < count_; ++pass_, is_deciding_ = false) {
      const bool has_just_read = !is_deciding_;
      if (has_just_read) stream(registry, start);
      is_deciding_ = true;
      const auto show_deciding = [this] { show(bytes_of_a_pass_, "deciding"); };
      if (pass_ + 1 < count_ && has_just_read) show_deciding();
      decisions_.make(pass_, [&](const std::string& stage, double seconds) {
        figures_.add_deciding(stage, seconds);
        show_deciding();
      });
      start = now();
    }
    // The states of an earlier pass may have named its blocks before the shard was resumed.
    if (config_->run.shard && with_.spill->size() > 0) with_.out->files().add_spill(*with_.spill);
    put_in_the_order_of(*config_, result_->stages);
    return figures_.all();
  }

 private:
  void stream(Registry& registry, double start) {
    const Pass pass(*config_, pass_);
    if (with_.checkpoints != nullptr) with_.checkpoints->set_has_all_data(false);
    if (pass_ > 0 && with_.resumed == nullptr) prepare_to_read_again(pass);
    if (with_.trace != nullptr) with_.trace->start_pass(pass.origins());

    // The engine reports on one pass, so the result is put aside meanwhile.
    Outcome done{.inputs = {}};
    swap_findings(done, *result_);
    RunResources own = with_;
    with_.resumed = nullptr;
    own.lists = &decisions_.lists();
    own.save_passes = [&](StateWriter& out) { save(out, /*is_streaming=*/true, &done); };
    own.known_problems = pass_ > 0 ? &done.problems : nullptr;
    own.reads_inputs = pass.reads_inputs();
    own.shard_name = OutputFolder::shard_name_of(*config_, pass_);
    RunControl control = *control_;
    control.on_progress = [this](const Progress& progress) {
      resumed_bytes_ +=
          progress.resumed_bytes - std::exchange(resumed_in_pass_, progress.resumed_bytes);
      chunk_bytes_ = pass_ == 0 ? progress.chunk_bytes : chunk_bytes_;
      show(progress.done_bytes, fmt::format("pass {} of {}", pass_ + 1, reading_passes_));
    };
    resumed_in_pass_ = 0;
    figures_.add_pass(run_engine(pass.config(), registry, control, own, start, *result_));

    for (std::size_t stage = 0; stage < pass.origins().size(); ++stage)
      done.cuda_updates[pass.origins()[stage]] += result_->cuda_updates[stage];
    std::ranges::move(result_->stages, std::back_inserter(done.stages));
    if (pass_ == 0) {
      done.problems = std::move(result_->problems);
      done.facts = std::move(result_->facts);
    }
    swap_findings(done, *result_);
  }

  static void swap_findings(Outcome& a, Outcome& b) {
    std::swap(a.problems, b.problems);
    std::swap(a.facts, b.facts);
    std::swap(a.stages, b.stages);
    std::swap(a.cuda_updates, b.cuda_updates);
  }

  void prepare_to_read_again(const Pass& pass) {
    const auto changed = std::ranges::find_if(result_->inputs, [&pass](const Input& input) {
      return pass.reads_inputs() && !change_of(input).empty();
    });
    const bool has_changed = changed != result_->inputs.end();
    if (Checkpoints* const checkpoints = with_.checkpoints;
        checkpoints != nullptr && (has_changed || checkpoints->is_worth_saving()))
      checkpoints->save([this](StateWriter& out) { save(out, /*is_streaming=*/false); });
    if (!has_changed) return;
    if (with_.checkpoints != nullptr) with_.checkpoints->wait();
    throw std::runtime_error(
        fmt::format("{}: {} (stopped, since an earlier pass has decided on its records; a resume "
                    "needs it as it was, and --overwrite starts again)",
                    changed->path, change_of(*changed)));
  }

  void show(std::uint64_t done_in_pass, std::string phase) const {
    if (!control_->on_progress) return;
    control_->on_progress({.done_bytes = (pass_ * bytes_of_a_pass_) + done_in_pass,
                           .total_bytes = reading_passes_ * bytes_of_a_pass_,
                           .chunk_bytes = chunk_bytes_,
                           .resumed_bytes = resumed_bytes_,
                           .phase = std::move(phase)});
  }

  /// If the checkpoint `is_streaming`, the engine's part follows.
  void save(StateWriter& out, bool is_streaming, const Outcome* done = nullptr) const {
    out(pass_, is_deciding_, is_streaming, figures_, decisions_);
    save_passes_done(done != nullptr ? *done : *result_, out);
  }

  void load(StateReader& in) {
    in(pass_, is_deciding_);
    const bool is_streaming = in.next<bool>();
    StateReader::require(pass_ < count_);
    in(figures_, decisions_);
    load_passes_done(in, with_.spill, *result_);
    resumed_bytes_ = (pass_ + (is_deciding_ ? 1 : 0)) * bytes_of_a_pass_;
    if (!is_streaming) with_.resumed = nullptr;
    control_->say(
        fmt::format("resuming {} pass {} of {}", is_deciding_ ? "after" : "in", pass_ + 1, count_));
  }

  const Config* config_;
  const RunControl* control_;
  RunResources with_;
  Outcome* result_;
  PipeCopies copies_;
  Decisions decisions_;
  std::size_t count_;
  std::size_t reading_passes_ = 0;
  std::uint64_t bytes_of_a_pass_ = 0;

  std::uint64_t pass_ = 0;
  /// Whether the pass has ended, and the decisions that follow it have not.
  bool is_deciding_ = false;
  PassFigures figures_;
  std::uint64_t chunk_bytes_ = 0;
  std::uint64_t resumed_bytes_ = 0;
  std::uint64_t resumed_in_pass_ = 0;
};

}  // namespace

Figures run_passes(const Config& config, Registry& registry, const RunControl& control,
                   const RunResources& with, const Identity& identity, double start,
                   Outcome& result) {
  check_before_reading(config, result.inputs);
  if (config.passes() > 1)
    return Passes(config, control, with, identity, result).run(registry, start);
  RunResources own = with;
  own.shard_name = OutputFolder::shard_name;
  if (with.trace != nullptr) with.trace->start_pass(Pass(config, 0).origins());
  return run_engine(config, registry, control, own, start, result);
}

}  // namespace headrace
