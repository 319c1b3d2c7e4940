// Puts the parts of one run together.
#include "pipeline/run/streaming.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "pipeline/engine/budget.hpp"
#include "pipeline/engine/flow_graph.hpp"

#include "headrace/error.hpp"
#include "headrace/io/machine.hpp"
#include "pipeline/engine/account.hpp"
#include "pipeline/gpu/lanes.hpp"
#include "pipeline/io/read_ahead.hpp"
#include "pipeline/output/checkpoints.hpp"
#include "pipeline/output/output_folder.hpp"
#include "pipeline/output/shards.hpp"
#include "pipeline/plan/shot_source.hpp"
#include "pipeline/plan/stage_costs.hpp"
#include "pipeline/results/shown.hpp"
#include "pipeline/run/batches.hpp"
#include "pipeline/run/fault_policy.hpp"

namespace headrace {
namespace {

/// A larger read-ahead rides out a longer stall of the disk, but pushes more other data out of the
/// page cache.
constexpr std::uint64_t read_ahead_bytes = 128 << 20;

std::optional<std::uint64_t> total_bytes(const Inputs& inputs, const ShardRange& range) {
  if (std::ranges::any_of(inputs, &Input::is_pipe)) return std::nullopt;
  return range.bytes().end - range.bytes().begin;
}

bool is_set(const std::atomic<bool>* flag) { return flag != nullptr && *flag; }

class Engine {
 public:
  Engine(const Config& config, Registry& registry, const Inputs& inputs, const RunControl& control,
         const RunResources& with)
      : config_(&config),
        inputs_(&inputs),
        control_(&control),
        with_(with),
        range_(inputs, config.run.shard.value_or(Shard{})),
        total_bytes_(total_bytes(inputs, range_)),
        plan_(config),
        budget_(plan_, inputs),
        threads_(budget_.threads()),
        stages_(
            {plan_, inputs, budget_.for_stages(), budget_.total(), threads_, with.out, with.spill,
             with.seed, [this](InputId input) { return reduction_.has_failed(input); },
             control.stop, with.lists},
            Shapes(config, inputs)),
        states_(stages_),
        holders_(plan_),
        piece_bytes_(budget_.piece_bytes(stages_)),
        reduction_(states_, inputs.size()),
        meter_(config, with.trace) {
    budget_.fit_lanes(stages_, control.one_chunk_at_a_time);
    if (with.resumed != nullptr) {
      load(*with.resumed);
    } else {
      states_.start();
    }
    SourceSetup setup{.options = config.source_options,
                      .inputs = inputs,
                      .stretch = range_.from(reduction_.counted().last_whole_start.input),
                      .piece_bytes = piece_bytes_,
                      .memory = budget_.most_for_one_piece(),
                      .threads = threads_,
                      .stop = control.stop,
                      .has_gpu = config.run.device == DeviceChoice::cpu ? nullptr : &feeds_gpu_,
                      .only_on_gpus = config.run.device == DeviceChoice::cuda,
                      .budget = budget_.total(),
                      .spare_for_pieces = budget_.spare_memory() / 2,
                      .spare_for_a_chunk = budget_.spare_memory() / 2 / budget_.most_jobs(),
                      .may_split_compressed = may_split_compressed_};
    describe_readers(stages_, setup);
    source_ = config.listed_by ? make_shot_source(with.lists->at(*config.listed_by), inputs,
                                                  total_bytes_.value_or(0))
                               : config.source->make(setup);
    if (inputs.at(0).type == Input::Type::generated) generating_ = now() - made_at_;
    std::optional<std::uint64_t> left = total_bytes_;
    if (left) *left -= std::min(*left, reduction_.input_totals().consumed);
    lanes_ = std::make_unique<Lanes>(
        Gpus::Parts{config.run, registry, budget_, states_, *source_, devices_,
                    with.trace != nullptr,
                    config.run.device == DeviceChoice::automatic && !control.shares},
        meter_, left, feeds_gpu_, control.shares);
    if (plan_.last_level > 0)
      batcher_ = std::make_unique<Batcher>(Batcher::Parts{stages_, inputs, meter_, threads_,
                                                          reduction_.counted(),
                                                          open_gpu_for_batches(config, registry)});
  }

  // Saving would bring a GPU's counts to the host, where the finish would then be long.
  [[nodiscard]] bool is_the_end_worth_saving() const {
    return with_.checkpoints != nullptr && with_.checkpoints->is_worth_saving() &&
           (config_->run.shard || !lanes_->finishes_on_a_gpu());
  }

  void gather_states(bool only_to_report) {
    in_arena(threads_, [&] {
      states_.gather();
      only_to_report && !config_->run.shard ? lanes_->finish_states()
                                            : lanes_->collect(reduction_.states_of_pieces());
    });
  }

  /// Runs the flow graph to the end, and again after each pause.
  void stream() {
    streaming_from_ = drained_at_ = now();
    stored_before_ = bytes_from_storage();
    Scheduler scheduler(*source_, *inputs_, budget_.reader_memory(), reduction_.counted());
    ReadAhead ahead(*inputs_, bytes_to_read_ahead());
    Checkpoints* const checkpoints = with_.checkpoints;
    const auto on_counted = [&] {
      const InputTotals& totals = reduction_.input_totals();
      ahead.follow(range_.bytes().begin + totals.consumed);
      faults().check_skips(reduction_, /*is_end_of_run=*/false);
      if (checkpoints != nullptr) checkpoints->look_at_clock();
      if (control_->on_progress)
        control_->on_progress({totals.consumed, total_bytes_, totals.bytes, resumed_.consumed});
    };
    const Flow flow{
        .inputs = *inputs_,
        .scheduler = scheduler,
        .states = states_,
        .reduction = reduction_,
        .holders = holders_,
        .meter = meter_,
        .batcher = batcher_.get(),
        .threads = threads_,
        .steer = [&] { lanes_->steer(scheduler); },
        .pausing = [&] { return must_stop() || (checkpoints != nullptr && checkpoints->is_due()); },
        .on_fault = [this](const Fault& fault) { faults().check(fault); },
        .on_counted = on_counted};
    bool saves_the_end = false;
    while (with_.reads_inputs) {
      run_flow_graph(flow);
      meter_.set_idle_jobs(false);
      if (scheduler.complete()) lanes_->start_no_more();
      drained_at_ = now();
      const bool ends = scheduler.complete() && !must_stop();
      saves_the_end = is_the_end_worth_saving();
      gather_states(/*only_to_report=*/ends && !saves_the_end);
      if (ends) break;
      pause();
    }
    if (checkpoints != nullptr) checkpoints->wait();
    if (with_.reads_inputs) faults().check_skips(reduction_, /*is_end_of_run=*/!config_->run.shard);
    if (saves_the_end) checkpoints->save([this](StateWriter& out) { save(out); });
    if (checkpoints != nullptr) checkpoints->set_has_all_data(saves_the_end);
    gathered_at_ = now();
    at_the_end_.resize(index_of(Part::first_stage));
    at_the_end_[index_of(Part::reduction)] = gathered_at_ - drained_at_;
  }

  void report(Outcome& result) {
    reduction_.input_totals().describe(plan_.costs.has_facts, result);
    const auto obeying = with_.spill->obey(stop_for_the_finish(with_.checkpoints, control_->stop));
    if (config_->run.shard) {
      finish_shard(result);
    } else {
      finish_stages(result);
    }
    lanes_->wait_for_start();
    for (std::size_t stage = 0; stage < stages_.size(); ++stage)
      result.cuda_updates.push_back(lanes_->cuda_updates(stage));
  }

  /// `start` is when the run began.
  [[nodiscard]] Figures figures(double start) const {
    const InputTotals& totals = reduction_.input_totals();
    std::uint64_t on_gpus = 0;
    for (const BoundedDevice& device : devices_) on_gpus = std::max(on_gpus, device.peak());
    Value::Map run{{"streaming_seconds", gathered_at_ - streaming_from_},
                   {"bytes", totals.bytes},
                   {"resumed_bytes", resumed_.bytes},
                   {"records_read", meter_.records()},
                   {"uploaded_bytes", lanes_->uploaded_bytes()},
                   {"chunks", totals.chunks()},
                   {"gpu", lanes_->gpu_name()},
                   {"placement", lanes_->reason()},
                   {"threads", threads_},
                   {"memory", budget_.total()},
                   {"chunk_size", lanes_->chunk_bytes()},
                   {"peak_memory", peak_memory()},
                   {"peak_gpu_memory", on_gpus}};
    std::ranges::move(explain(account(start), *config_), std::back_inserter(run));
    std::vector<std::string> notes = lanes_->notes();
    if (std::string note = totals.findings.skips.note_on_members(); !note.empty())
      notes.push_back(std::move(note));
    if (batcher_) std::ranges::move(batcher_->notes(), std::back_inserter(notes));
    if (threads_ < budget_.threads_wanted()) {
      notes.push_back(fmt::format(
          "used {} of {} threads, since a limit such as `ulimit -v` or `ulimit -u` left no room "
          "for more",
          threads_, budget_.threads_wanted()));
    }
    return {run, notes, generating_};
  }

 private:
  /// A batch that fails has touched no state, so the run can save a checkpoint before it ends.
  [[nodiscard]] bool must_stop() const {
    return is_set(control_->stop) || (batcher_ && batcher_->has_failed());
  }

  /// Saves a checkpoint of the drained graph, and throws if the run is not to go on.
  void pause() {
    const bool stops = must_stop();
    if (Checkpoints* const checkpoints = with_.checkpoints) {
      checkpoints->save([this](StateWriter& out) { save(out); });
      if (stops) checkpoints->wait();
    }
    if (!stops) return;
    if (is_set(control_->stop)) throw Interrupted();
    throw std::runtime_error(batcher_->failure());
  }

  /// A pass over a stage's list reads little or nothing of the inputs.
  [[nodiscard]] std::uint64_t bytes_to_read_ahead() const {
    return config_->listed_by ? 0 : std::min(read_ahead_bytes, budget_.total() / 4);
  }

  void finish_stages(Outcome& result) {
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      StageOutcome done;
      const double begin = now();
      in_arena(threads_, [&] { done = states_.finish(stage); });
      at_the_end_.push_back(now() - begin);
      if (!done.is_empty()) result.stages.push_back(std::move(done));
    }
  }

  void finish_shard(Outcome& result) {
    in_arena(threads_, [this] { states_.finish_shard(); });
    at_the_end_.resize(at_the_end_.size() + stages_.size());
    try {
      reduction_.input_totals().findings.skips.require_keys({}, /*is_end_of_run=*/true);
    } catch (const UsageError& error) {
      // Only the merge can tell whether the whole job lacks the key, so a shard only warns.
      for (const std::string& line : error.problems()) control_->say(line);
    }
    for (auto& [input, problem] : result.problems) {
      if (problem.skipped > 0) problem.error += faults().where_lines_start(input);
    }
    write_shard(with_.shard_name, with_.out->files(), *with_.spill, with_.seed,
                [this](StateWriter& out) {
                  out(stages_.shapes(), reduction_.input_totals());
                  states_.save_shard(out);
                });
  }

  [[nodiscard]] Account account(double start) const {
    const InputTotals& totals = reduction_.input_totals();
    const auto is_on_gpu = [](const auto& entry) { return entry.second.is_decoded_on_a_gpu(); };
    return {.start_up = streaming_from_ - start - generating_,
            .streaming = drained_at_ - streaming_from_,
            .finishing = now() - drained_at_,
            .starved = meter_.totals().starved,
            .parts = meter_.parts(),
            .at_the_end = at_the_end_,
            .threads = threads_,
            .gpus = lanes_->gpus(),
            .gpu_jobs = lanes_->gpu_jobs(),
            .reads_a_pipe = !total_bytes_,
            .reads_the_disk =
                2 * (bytes_from_storage() - stored_before_) > totals.consumed - resumed_.consumed,
            .decodes_on_gpu = std::ranges::any_of(totals.findings.facts, is_on_gpu),
            .costs = plan_.costs};
  }

  void save(StateWriter& out) const {
    if (with_.save_passes) with_.save_passes(out);
    out(stages_.shapes(), piece_bytes_, std::max(budget_.total(), resumed_.budget),
        may_split_compressed_);
    states_.save_totals(out);
    reduction_.save(out);
  }

  void load(StateReader& in) {
    const auto obeying = with_.spill->obey(control_->stop);
    if (const auto input = stages_.shapes().first_difference(Shapes(*config_, *inputs_, in))) {
      throw UsageError(
          fmt::format("{} cannot be read as it was when the checkpoint was saved; resume once it "
                      "can, or start again with --overwrite and no --resume",
                      inputs_->at(*input).path));
    }
    in(piece_bytes_);  // Pieces must be cut as they were, whatever size the chunks have now.
    StateReader::require(piece_bytes_ > 0 && piece_bytes_ < std::uint64_t{1} << 48);
    const auto budget = in.next<std::uint64_t>();
    may_split_compressed_ = in.format() >= 2 && in.next<bool>();
    in_arena(threads_, [&] {
      states_.load_totals(in);
      reduction_.load(in);
    });
    resumed_ = {reduction_.input_totals().bytes, reduction_.input_totals().consumed, budget};
    control_->say(fmt::format("resuming after {} of {} on disk",
                              shown_bytes(static_cast<double>(resumed_.consumed)),
                              shown_bytes(static_cast<double>(total_bytes_.value_or(0)))));
  }

  [[nodiscard]] FaultPolicy faults() const {
    return {plan_, *config_, *inputs_, range_, budget_, resumed_.budget, with_.known_problems};
  }

  const Config* config_;
  const Inputs* inputs_;
  const RunControl* control_;
  RunResources with_;
  ShardRange range_;
  std::optional<std::uint64_t> total_bytes_;
  double made_at_ = now();
  Plan plan_;
  Budget budget_;
  std::size_t threads_;
  std::shared_ptr<void> thread_cap_ =
      threads_ < budget_.threads_wanted() ? cap_threads(threads_) : nullptr;
  Devices devices_;
  Stages stages_;
  StateStore states_;
  StateHolders holders_;
  std::uint64_t piece_bytes_;
  /// A run that began under format 1 has each compressed file as one piece.
  bool may_split_compressed_ = true;
  Reduction reduction_;
  Meter meter_;
  std::atomic<bool> feeds_gpu_ = false;
  // The source is declared before the lanes, since their jobs' loans may refer to it.
  std::unique_ptr<Source> source_;
  std::unique_ptr<Lanes> lanes_;
  // Its jobs hold memory from the lanes' pools.
  std::unique_ptr<Batcher> batcher_;

  /// What earlier runs had counted.
  struct {
    std::uint64_t bytes = 0;
    std::uint64_t consumed = 0;
    /// The largest memory budget that any earlier run had.
    std::uint64_t budget = 0;
  } resumed_;
  double generating_ = 0;
  double streaming_from_ = 0;
  double drained_at_ = 0;
  double gathered_at_ = 0;
  std::vector<double> at_the_end_;
  std::uint64_t stored_before_ = 0;
};

}  // namespace

Figures run_engine(const Config& config, Registry& registry, const RunControl& control,
                   const RunResources& with, double start, Outcome& result) {
  Engine engine(config, registry, result.inputs, control, with);
  engine.stream();
  engine.report(result);
  return engine.figures(start);
}

}  // namespace headrace
