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

namespace headrace {
namespace {

constexpr std::uint32_t saved_state_format = 1;

std::shared_ptr<StageTree> make_stages(const Config& config, const Inputs& inputs,
                                       const Budget& budget) {
  try {
    return std::make_shared<StageTree>(config, inputs, budget.stage_share());
  } catch (const ShareTooSmall& error) {
    budget.refuse_share(error.needed());
  }
}

std::optional<std::uint64_t> total_bytes(const Inputs& inputs) {
  std::uint64_t total = 0;
  for (const Input& input : inputs) {
    if (input.type != Input::Type::file) return std::nullopt;
    total += input.size;
  }
  return total;
}

class Engine {
 public:
  Engine(const Config& config, Registry& registry, const Inputs& inputs)
      : config_(&config),
        inputs_(&inputs),
        lane_(config.run.device == DeviceChoice::cuda ? Lane::cuda : Lane::cpu),
        threads_(config.run.threads ? *config.run.threads : usable_cores()),
        budget_(config, inputs),
        stages_(make_stages(config, inputs, budget_)),
        buffers_(budget_.fit_buffers(*stages_, lane_, threads_)),
        piece_bytes_(buffers_.chunk_bytes),
        reduction_(*stages_, inputs.size()) {
    if (lane_ == Lane::cuda) {
      gpu_.emplace(registry.open_device(), registry, *stages_, buffers_);
    } else {
      Carver memory(cpu_memory_.emplace(block_bytes(buffers_)).bytes());
      cpu_jobs_ = carve_jobs(buffers_, memory);
    }
  }

  /// Returns whether it got to the end.
  bool stream(const RunControl& control) {
    const auto start = std::chrono::steady_clock::now();
    source_ = config_->source->make(
        {.options = config_->source_options, .inputs = *inputs_, .piece_bytes = piece_bytes_});
    Scheduler scheduler(*source_, gpu_ ? gpu_->jobs() : cpu_jobs_, reduction_.counted());
    const auto report_progress = [&, total = total_bytes(*inputs_)] {
      if (control.on_progress) control.on_progress({reduction_.ledger().consumed, total});
    };
    run_flow_graph({.scheduler = scheduler,
                    .stages = *stages_,
                    .reduction = reduction_,
                    .gpu = gpu_ ? &*gpu_ : nullptr,
                    .threads = threads_,
                    .pausing = [&control] { return control.stop != nullptr && *control.stop; },
                    .on_fault = [this](const Fault& fault) { stop_if_asked(fault); },
                    .on_counted = report_progress});
    stages_->gather();
    if (gpu_) gpu_->collect();
    streaming_ = std::chrono::steady_clock::now() - start;
    return scheduler.complete();
  }

  void save(std::ostream& stream) const {
    StateWriter out(stream);
    out(saved_state_format, piece_bytes_);
    reduction_.save(out);
  }

  void load(std::istream& stream) {
    StateReader in(stream);
    if (in.next<std::uint32_t>() != saved_state_format) {
      throw std::runtime_error("the saved state is in a format that this version does not know");
    }
    in(piece_bytes_);  // Pieces must be cut as they were, whatever size the chunks have now.
    reduction_.load(in);
  }

  void report(Result& result) {
    const Ledger& ledger = reduction_.ledger();
    for (const auto& [input, message] : ledger.faults) {
      result.problems[input] = {.gave_data = ledger.gave_data.at(input) != 0, .error = message};
    }
    for (std::size_t stage = 0; stage < stages_->size(); ++stage) {
      Report report;
      stages_->as_stage(stage,
                        [&] { report = stages_->stage(stage).report(*stages_->totals()[stage]); });
      if (report.values.empty() && report.tables.empty() && report.charts.empty()) continue;
      result.stages.push_back({.name = stages_->config(stage).name, .report = std::move(report)});
    }
    result.states = stages_;
  }

  [[nodiscard]] Value::Map figures() const {
    const Ledger& ledger = reduction_.ledger();
    return {{"streaming_seconds", streaming_.count()},
            {"bytes", ledger.bytes},
            {"chunks", Value::Map{{"cpu", ledger.cpu_chunks}, {"cuda", ledger.cuda_chunks}}},
            {"gpu", gpu_ ? gpu_->name() : Value()},
            {"threads", threads_},
            {"memory", budget_.total()},
            {"chunk_size", buffers_.chunk_bytes}};
  }

 private:
  void stop_if_asked(const Fault& fault) const {
    if (!config_->run.stop_on_error) return;
    throw std::runtime_error(fmt::format("{}: {} (stopped, since on_error is \"stop\")",
                                         inputs_->at(fault.input).path, fault.message));
  }

  const Config* config_;
  const Inputs* inputs_;
  Lane lane_;
  std::size_t threads_;
  Budget budget_;
  std::shared_ptr<StageTree> stages_;
  Buffers buffers_;
  std::uint64_t piece_bytes_;
  Reduction reduction_;
  std::unique_ptr<Source> source_;  // Before the jobs, whose loans may refer to it.
  std::optional<Pages> cpu_memory_;
  std::vector<Job> cpu_jobs_;
  std::optional<GpuLane> gpu_;
  std::chrono::duration<double> streaming_{};
};

}  // namespace

Value::Map run_engine(const Config& config, Registry& registry, const RunControl& control,
                      Result& result) {
  Engine engine(config, registry, *result.inputs);
  if (control.resume_from != nullptr) engine.load(*control.resume_from);
  if (!engine.stream(control)) {
    if (control.save_to != nullptr) engine.save(*control.save_to);
    throw Interrupted();
  }
  engine.report(result);
  return engine.figures();
}

}  // namespace headrace
