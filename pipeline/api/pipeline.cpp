#include "headrace/pipeline.hpp"

#include <algorithm>
#include <cstdlib>

#include "headrace/bench.hpp"
#include "headrace/module/service.hpp"
#include "pipeline/api/diagram.hpp"
#include "pipeline/api/hints.hpp"
#include "pipeline/api/result_parts.hpp"
#include "pipeline/config/loading.hpp"
#include "pipeline/run/bench_service.hpp"
#include "pipeline/run/run.hpp"
#include "pipeline/system/gpu_queues.hpp"

namespace headrace {
namespace {

RunControl for_the_engine(const Control& control) {
  return {.stop = control.stop, .on_progress = control.on_progress, .on_note = control.on_note};
}

/// Makes the run keep its tables and arrays. Arrays are streamed into files, so a run that has no
/// output folder may get a temporary one, which this returns.
std::unique_ptr<Scratch> keep_everything(Config& config) {
  config.run.keeps_tables = true;
  const auto has_arrays = [](const StageConfig& stage) {
    const Declaration& declared = stage.type->declaration;
    return !arrays_declared(declared).empty() &&
           (declared.writes_arrays_for == nullptr ||
            declared.writes_arrays_for(stage.options, stage.kind));
  };
  const bool needs_a_real_one = config.run.resume || config.run.shard;
  if (config.run.out || needs_a_real_one || std::ranges::none_of(config.stages, has_arrays))
    return nullptr;
  config.run.require_temp();
  auto scratch = std::make_unique<Scratch>(config.run.temp);
  config.run.out = config.inputs.output_folder = scratch->path();
  config.run.saves_checkpoints = false;
  return scratch;
}

}  // namespace

struct Pipeline::Loaded {
  explicit Loaded(const Request& request)
      : config(load_config(request, registry)),
        is_shipped(!config.file.empty() && config.file != request.config) {}

  mutable Registry registry;
  Config config;
  bool is_shipped;
};

Pipeline::Pipeline(const Request& request) : loaded_(std::make_shared<const Loaded>(request)) {}

Result Pipeline::run(const Control& control) const {
  const RunControl own = for_the_engine(control);
  Config config = loaded_->config;
  if (loaded_->is_shipped) hint_at_samples(config, own);
  std::unique_ptr<Scratch> scratch = control.keeps_everything ? keep_everything(config) : nullptr;
  Outcome outcome = headrace::run(config, loaded_->registry, own);
  if (loaded_->is_shipped) hint_at_the_source(config, outcome.inputs, own);
  return as_result(std::move(outcome), loaded_->registry, std::move(scratch));
}

void Pipeline::preflight(const Control& control) const {
  headrace::preflight(loaded_->config, for_the_engine(control));
}

const std::string& Pipeline::name() const { return loaded_->config.name; }

const Value& Pipeline::config() const { return loaded_->config.resolved; }

std::vector<std::string> Pipeline::warnings() const {
  std::vector<std::string> all = loaded_->registry.replaced_types();
  std::ranges::move(loaded_->config.warnings(), std::back_inserter(all));
  return all;
}

bool Pipeline::takes_batches() const { return loaded_->config.takes_batches(); }

std::size_t Pipeline::passes() const { return loaded_->config.passes(); }

std::string Pipeline::drawn(Drawing as) const {
  if (as == Drawing::outline) return to_outline(loaded_->config);
  return as == Drawing::dot ? to_dot(loaded_->config) : to_mermaid(loaded_->config);
}

void Pipeline::tune_environment() const {
  // CUDA starts and ends sooner with one hardware queue than with its usual eight. Light stages on
  // text gain nothing from more, but a long step would hold up the other streams.
  const Config& config = loaded_->config;
  const auto is_heavy = [](const StageConfig& stage) {
    return stage.type->declaration.gpu_cost.start > 0 || stage.type->gathers;
  };
  if ((config.kind == Kind::bytes || config.kind == Kind::documents) &&
      std::ranges::none_of(config.stages, is_heavy))
    prefer_one_gpu_queue();
}

void tune_environment() {
  // Without this, OpenBLAS starts a thread for each core when it loads. OpenCV loads it too.
  setenv("OPENBLAS_NUM_THREADS", "1", /*replace=*/1);
#ifdef __x86_64__
  // OpenBLAS 0.3.21 mistakes a CPU that is newer than itself for one of 2004, with no AVX.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    setenv("OPENBLAS_CORETYPE", __builtin_cpu_supports("avx512vl") ? "SkylakeX" : "Haswell",
           /*replace=*/0);
  }
#endif
}

Result merge(const MergeRequest& request, const Control& control) {
  Registry registry(request.plugins);
  return as_result(merge(request.folders, request.overrides, registry, for_the_engine(control)),
                   registry);
}

BenchVerdict bench(const Request& request, const BenchOptions& options, std::FILE* stream,
                   const Control& control) {
  if (!request.definition.is_null()) throw UsageError("bench needs a config that is in a file");
  Registry registry;
  return service<Bench>().run(request, options, stream, registry, for_the_engine(control));
}

const char* version() { return HEADRACE_VERSION; }

}  // namespace headrace
