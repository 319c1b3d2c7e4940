// Puts the parts of one run together.
#include "pipeline/engine/engine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "pipeline/engine/budget.hpp"
#include "pipeline/engine/flow_graph.hpp"

#include "pipeline/engine/machine.hpp"
#include "pipeline/error.hpp"
#include "pipeline/io/read_ahead.hpp"
#include "pipeline/results/output_folder.hpp"
#include "pipeline/timing/account.hpp"

namespace headrace {
namespace {

constexpr std::uint32_t saved_state_format = 1;
/// More rides out a longer stall of the disk, and pushes more else out of the page cache.
constexpr std::uint64_t read_ahead_bytes = 128 << 20;

std::optional<std::uint64_t> total_bytes(const Inputs& inputs) {
  std::uint64_t total = 0;
  for (const Input& input : inputs) {
    if (input.type != Input::Type::file && input.type != Input::Type::generated)
      return std::nullopt;
    total += input.size;
  }
  return total;
}

bool is_set(const std::atomic<bool>* flag) { return flag != nullptr && *flag; }

class Engine {
 public:
  Engine(const Config& config, Registry& registry, const Inputs& inputs, const RunControl& control,
         OutputFolder* out, Trace* trace)
      : config_(&config),
        inputs_(&inputs),
        out_(out),
        budget_(config, inputs),
        threads_(budget_.threads()),
        stages_(config, registry, inputs, budget_.stage_share(), budget_.total(), threads_, out),
        piece_bytes_(budget_.piece_bytes(stages_)),
        reduction_(stages_, inputs.size()),
        meter_(config, trace) {
    budget_.fit_lanes(stages_, control.one_chunk_at_a_time);
    if (control.resume_from != nullptr) load(*control.resume_from);
    source_ = config.source->make(
        {.options = config.source_options,
         .inputs = inputs,
         .piece_bytes = piece_bytes_,
         .memory = budget_.most_for_one_piece(),
         .threads = threads_,
         .is_read_in_order = stages_.has_total_order(),
         .stop = control.stop,
         .has_gpu = config.run.device == DeviceChoice::cpu ? nullptr : &feeds_gpu_,
         .only_on_gpus = config.run.device == DeviceChoice::cuda,
         .budget = budget_.total(),
         .boundary = config.boundary(),
         .spare_for_pieces = budget_.spare_memory() / 2,
         .spare_for_a_chunk = budget_.spare_memory() / 2 / budget_.most_jobs(),
         .codecs = std::bind_front(&Registry::codecs, &registry),
         .rows = stages_.rows_of_source(),
         .views = stages_.wanted_of_source(),
         .stage_memory = std::bind_front(&StageTree::memory_for, &stages_)});
    if (inputs.at(0).type == Input::Type::generated) generating_ = now() - made_at_;
    std::optional<std::uint64_t> left = total_bytes(inputs);
    if (left) *left -= std::min(*left, reduction_.ledger().consumed);
    lanes_ = std::make_unique<Lanes>(
        config,
        Gpus::Parts{config.run, registry, budget_, stages_, *source_, devices_, trace != nullptr},
        meter_, left, feeds_gpu_, control.shares);
  }

  /// Runs the flow graph to the end, and again after each pause.
  void stream(const RunControl& control) {
    streaming_from_ = now();
    stored_before_ = bytes_from_storage();
    Scheduler scheduler(*source_, budget_.reader_memory(), reduction_.counted());
    ReadAhead ahead(*inputs_, std::min(read_ahead_bytes, budget_.total() / 4));
    const auto report_progress = [&, total = total_bytes(*inputs_)] {
      ahead.follow(reduction_.ledger().consumed);
      check_skips(/*is_end_of_run=*/false);
      if (control.on_progress)
        control.on_progress({reduction_.ledger().consumed, total, reduction_.ledger().bytes});
    };
    const Flow flow{.scheduler = scheduler,
                    .stages = stages_,
                    .reduction = reduction_,
                    .lanes = *lanes_,
                    .meter = meter_,
                    .threads = threads_,
                    .pausing = [&control] { return is_set(control.stop) || is_set(control.pause); },
                    .on_fault = [this](const Fault& fault) { stop_if_asked(fault); },
                    .on_counted = report_progress};
    while (true) {
      run_flow_graph(flow);
      meter_.set_idle_jobs(false);
      if (scheduler.complete()) lanes_->start_no_more();
      drained_at_ = now();
      in_arena(threads_, [this] {
        stages_.gather();
        lanes_->collect(reduction_.states_of_pieces());
      });
      if (scheduler.complete()) break;
      if (control.pause != nullptr) *control.pause = false;
      if (control.on_drained) control.on_drained([this](std::ostream& stream) { save(stream); });
      if (is_set(control.stop)) throw Interrupted();
    }
    check_skips(/*is_end_of_run=*/true);
    gathered_at_ = now();
    at_the_end_.resize(index_of(Part::first_stage));
    at_the_end_[index_of(Part::reduction)] = gathered_at_ - drained_at_;
  }

  void report(Result& result) {
    const Ledger& ledger = reduction_.ledger();
    for (const auto& [input, message] : ledger.faults) {
      result.problems[input] = {.gave_data = ledger.gave_data.at(input) != 0, .error = message};
    }
    for (const Skips::OfInput& skips : ledger.skips.inputs()) {
      if (skips.skipped == 0) continue;
      InputProblem& problem = result.problems[skips.input];
      problem = {ledger.gave_data.at(skips.input) != 0,
                 problem.error + (problem.error.empty() ? "" : "; ") + skips.described(),
                 skips.skipped};
    }
    if (config_->kind == Kind::frames) result.frames = ledger.frames;
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      StageResult done;
      const double begin = now();
      in_arena(threads_, [&] { done = stages_.finish(stage); });
      at_the_end_.push_back(now() - begin);
      if (done.report.values.empty() && done.report.charts.empty() && done.tables.empty()) continue;
      result.stages.push_back(std::move(done));
    }
    lanes_->wait_for_start();
  }

  /// `start` is when the run began.
  [[nodiscard]] Figures figures(double start) const {
    const Ledger& ledger = reduction_.ledger();
    std::uint64_t on_gpus = 0;
    for (const BoundedDevice& device : devices_) on_gpus = std::max(on_gpus, device.peak());
    Value::Map run{{"streaming_seconds", gathered_at_ - streaming_from_},
                   {"bytes", ledger.bytes},
                   {"uploaded_bytes", lanes_->uploaded_bytes()},
                   {"chunks", Value::Map{{"cpu", ledger.cpu_chunks}, {"cuda", ledger.cuda_chunks}}},
                   {"gpu", lanes_->gpu_name()},
                   {"placement", lanes_->reason()},
                   {"threads", threads_},
                   {"memory", budget_.total()},
                   {"chunk_size", lanes_->chunk_bytes()},
                   {"peak_memory", peak_memory()},
                   {"peak_gpu_memory", on_gpus}};
    std::ranges::move(explain(account(start), *config_), std::back_inserter(run));
    return {run, lanes_->notes(), generating_};
  }

 private:
  [[nodiscard]] Account account(double start) const {
    const Ledger& ledger = reduction_.ledger();
    const auto is_on_gpu = [](const auto& entry) {
      return entry.second.decoder == "nvdec" || entry.second.decoder == "mixed";
    };
    return {.start_up = streaming_from_ - start - generating_,
            .streaming = drained_at_ - streaming_from_,
            .finishing = now() - drained_at_,
            .starved = meter_.effort().starved,
            .parts = meter_.parts(),
            .at_the_end = at_the_end_,
            .threads = threads_,
            .gpus = lanes_->gpus(),
            .gpu_jobs = lanes_->gpu_jobs(),
            .reads_a_pipe = !total_bytes(*inputs_),
            .reads_the_disk = 2 * (bytes_from_storage() - stored_before_) > ledger.consumed,
            .decodes_on_gpu = std::ranges::any_of(ledger.frames, is_on_gpu)};
  }

  void save(std::ostream& stream) const {
    if (out_ != nullptr) out_->keep_unfinished();
    StateWriter out(stream);
    out(saved_state_format, piece_bytes_);
    stages_.save_totals(out);
    reduction_.save(out);
  }

  void load(std::istream& stream) {
    StateReader in(stream);
    if (in.next<std::uint32_t>() != saved_state_format) {
      throw std::runtime_error("the saved state is in a format that this version does not know");
    }
    in(piece_bytes_);  // Pieces must be cut as they were, whatever size the chunks have now.
    stages_.load_totals(in);
    reduction_.load(in);
  }

  void check_skips(bool is_end_of_run) const {
    reduction_.ledger().skips.require_a_fit(reduction_.next_skips(), is_end_of_run);
    if (!config_->run.stop_on_error) return;
    Skips all = reduction_.ledger().skips;
    all.merge(reduction_.next_skips());
    for (const Skips::OfInput& skips : all.inputs()) {
      if (skips.skipped > 0)
        stop_if_asked({skips.input,
                       fmt::format("line {} {}", skips.first.at(0).line, skips.first.at(0).why)});
    }
  }

  void stop_if_asked(const Fault& fault) const {
    if (!config_->run.stop_on_error) return;
    throw std::runtime_error(fmt::format("{}: {} (stopped, since on_error is \"stop\")",
                                         inputs_->at(fault.input).path, fault.message));
  }

  const Config* config_;
  const Inputs* inputs_;
  OutputFolder* out_;
  double made_at_ = now();
  Budget budget_;
  std::size_t threads_;
  Devices devices_;
  StageTree stages_;
  std::uint64_t piece_bytes_;
  Reduction reduction_;
  Meter meter_;
  std::atomic<bool> feeds_gpu_ = false;
  std::unique_ptr<Source> source_;  // Before the jobs, whose loans may refer to it.
  std::unique_ptr<Lanes> lanes_;

  double generating_ = 0;
  double streaming_from_ = 0;
  double drained_at_ = 0;
  double gathered_at_ = 0;
  std::vector<double> at_the_end_;
  std::uint64_t stored_before_ = 0;
};

}  // namespace

Figures run_engine(const Config& config, Registry& registry, const RunControl& control,
                   const Destinations& to, double start, Result& result) {
  Engine engine(config, registry, result.inputs, control, to.out, to.trace);
  engine.stream(control);
  engine.report(result);
  return engine.figures(start);
}

}  // namespace headrace
