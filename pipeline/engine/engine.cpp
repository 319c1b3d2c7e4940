// Puts the parts of one run together.
#include "pipeline/engine/engine.hpp"

#include <fmt/core.h>

#include <chrono>
#include <stdexcept>

#include "pipeline/engine/budget.hpp"
#include "pipeline/engine/flow_graph.hpp"
#include "pipeline/engine/job_pool.hpp"
#include "pipeline/engine/machine.hpp"
#include "pipeline/error.hpp"
#include "pipeline/io/pages.hpp"
#include "pipeline/results/output_folder.hpp"

namespace headrace {
namespace {

constexpr std::uint32_t saved_state_format = 1;

std::optional<std::uint64_t> total_bytes(const Inputs& inputs) {
  std::uint64_t total = 0;
  for (const Input& input : inputs) {
    if (input.type != Input::Type::file) return std::nullopt;
    total += input.size;
  }
  return total;
}

bool is_set(const std::atomic<bool>* flag) { return flag != nullptr && *flag; }

class Engine {
 public:
  Engine(const Config& config, Registry& registry, const Inputs& inputs, const RunControl& control,
         OutputFolder* out)
      : config_(&config),
        inputs_(&inputs),
        out_(out),
        lane_(config.run.device == DeviceChoice::cuda ? Lane::cuda : Lane::cpu),
        threads_(config.run.threads ? *config.run.threads : usable_cores()),
        budget_(config, inputs),
        stages_(config, registry, inputs, budget_.stage_share(), budget_.total(), threads_, out),
        buffers_(budget_.fit_buffers(stages_, lane_, threads_)),
        piece_bytes_(budget_.piece_bytes(stages_)),
        reduction_(stages_, inputs.size()),
        cpu_pool_(allocate_on_host, buffers_.pool_limit()) {
    if (control.resume_from != nullptr) load(*control.resume_from);
    if (lane_ == Lane::cuda) device_ = registry.open_device();
    source_ =
        config.source->make({.options = config.source_options,
                             .inputs = inputs,
                             .piece_bytes = piece_bytes_,
                             .memory = budget_.most_for_one_piece(),
                             .threads = threads_,
                             .is_read_in_order = stages_.has_total_order(),
                             .stop = control.stop,
                             .device = device_.get(),
                             .budget = budget_.total(),
                             .boundary = config.boundary(),
                             .spare_for_pieces = buffers_.spare_memory / 2,
                             .spare_for_a_chunk = buffers_.spare_memory / 2 / buffers_.jobs,
                             .codecs = std::bind_front(&Registry::codecs, &registry),
                             .rows = stages_.rows_of_source(),
                             .views = stages_.wanted_of_source(),
                             .stage_memory = std::bind_front(&StageTree::memory_for, &stages_)});
    if (device_) {
      gpu_.emplace(*device_, registry, stages_, buffers_);
    } else {
      Carver memory(cpu_memory_.emplace(block_bytes(buffers_)).bytes(), cpu_pool_);
      cpu_jobs_ = carve_jobs(buffers_, memory, /*may_borrow=*/true);
    }
  }

  /// Runs the flow graph to the end, and again after each pause.
  void stream(const RunControl& control) {
    const auto start = std::chrono::steady_clock::now();
    Scheduler scheduler(*source_, gpu_ ? gpu_->jobs() : cpu_jobs_, buffers_.reader_memory,
                        reduction_.counted(), buffers_.most_pieces);
    const auto report_progress = [&, total = total_bytes(*inputs_)] {
      check_skips(/*is_end_of_run=*/false);
      if (control.on_progress) control.on_progress({reduction_.ledger().consumed, total});
    };
    const Flow flow{.scheduler = scheduler,
                    .stages = stages_,
                    .reduction = reduction_,
                    .gpu = gpu_ ? &*gpu_ : nullptr,
                    .threads = threads_,
                    .pausing = [&control] { return is_set(control.stop) || is_set(control.pause); },
                    .on_fault = [this](const Fault& fault) { stop_if_asked(fault); },
                    .on_counted = report_progress};
    while (true) {
      run_flow_graph(flow);
      in_arena(threads_, [this] {
        stages_.gather();
        if (gpu_) gpu_->collect(reduction_.states_of_pieces());
      });
      if (scheduler.complete()) break;
      if (control.pause != nullptr) *control.pause = false;
      if (control.on_drained) control.on_drained([this](std::ostream& stream) { save(stream); });
      if (is_set(control.stop)) throw Interrupted();
    }
    check_skips(/*is_end_of_run=*/true);
    streaming_ = std::chrono::steady_clock::now() - start;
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
    if (config_->source->declaration.emits == Kind::frames) result.frames = ledger.frames;
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      StageResult done;
      in_arena(threads_, [&] { done = stages_.finish(stage); });
      if (done.report.values.empty() && done.report.charts.empty() && done.tables.empty()) continue;
      result.stages.push_back(std::move(done));
    }
  }

  [[nodiscard]] Value::Map figures() const {
    const Ledger& ledger = reduction_.ledger();
    return {{"streaming_seconds", streaming_.count()},
            {"bytes", ledger.bytes},
            {"chunks", Value::Map{{"cpu", ledger.cpu_chunks}, {"cuda", ledger.cuda_chunks}}},
            {"gpu", device_ ? device_->name() : Value()},
            {"threads", threads_},
            {"memory", budget_.total()},
            {"chunk_size", buffers_.chunk_bytes}};
  }

 private:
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
  Lane lane_;
  std::size_t threads_;
  Budget budget_;
  std::unique_ptr<Device> device_;  // Before the states, which may hold its memory.
  StageTree stages_;
  Buffers buffers_;
  std::uint64_t piece_bytes_;
  Reduction reduction_;
  BlockPool cpu_pool_;

  std::unique_ptr<Source> source_;  // Before the jobs, whose loans may refer to it.
  std::optional<Pages> cpu_memory_;
  std::vector<Job> cpu_jobs_;
  std::optional<GpuLane> gpu_;
  std::chrono::duration<double> streaming_{};
};

}  // namespace

Value::Map run_engine(const Config& config, Registry& registry, const RunControl& control,
                      OutputFolder* out, Result& result) {
  Engine engine(config, registry, result.inputs, control, out);
  engine.stream(control);
  engine.report(result);
  return engine.figures();
}

}  // namespace headrace
