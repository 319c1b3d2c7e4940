#include "pipeline/engine/account.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace headrace {
namespace {

constexpr double least_telling_seconds = 0.02;

/// The resources that can limit a run's speed.
enum class Limit : std::uint8_t { workers, readers, turns, gpu, ending };

struct Candidate {
  Limit limit;
  Part part;
  /// The share of the limit that was in use.
  double load;
};

std::size_t stage_of(Part part) { return index_of(part) - index_of(Part::first_stage); }

template <class Measure>
Part largest(const std::vector<PartTime>& parts, const Measure& measure) {
  return Part(std::ranges::max_element(parts, {}, measure) - parts.begin());
}

/// Each limit, with the part that takes most of it. The one with the highest load held the run
/// back.
std::vector<Candidate> candidates(const Account& run, const Config& config) {
  const auto share = [&run](double seconds, std::size_t at_once) {
    return seconds / (run.streaming * static_cast<double>(std::max<std::size_t>(1, at_once)));
  };
  const auto of = [&run](Part part) { return run.parts[index_of(part)]; };
  double on_workers = 0;
  for (const PartTime& part : run.parts) on_workers += part.on_workers;
  const double reading =
      of(Part::reading).busy() + (run.reads_a_pipe ? of(Part::reading).waiting : 0);

  std::vector<Candidate> all{
      {Limit::workers, largest(run.parts, &PartTime::on_workers), share(on_workers, run.threads)},
      {Limit::readers, reading > of(Part::decoding).busy() ? Part::reading : Part::decoding,
       share(run.starved, 1)},
      {Limit::turns, Part::reduction, share(of(Part::reduction).busy(), 1)},
      {Limit::gpu, Part::upload, share(of(Part::upload).on_gpus, run.gpus)}};
  for (std::size_t stage = 0; stage < config.stages.size(); ++stage) {
    const PartTime time = of(part_of(stage));
    if (config.stages[stage].order() == Order::total)
      all.push_back({Limit::turns, part_of(stage), share(std::max(time.busy(), time.on_gpus), 1)});
    if (config.stages[stage].type->gathers)
      all.push_back({Limit::turns, part_of(stage), share(time.on_engine_threads, 1)});
    // Kernels overlap, so their times show only how many jobs were in this stage on average. Half
    // of the jobs counts as full load, because the other half are then on their way to the GPU.
    all.push_back(
        {Limit::gpu, part_of(stage), std::min(1.0, share(time.on_gpus, run.gpu_jobs / 2))});
  }
  return all;
}

std::string advice_on_reading(const Account& run, Limit limit) {
  if (run.reads_a_pipe && limit == Limit::readers)
    return "The pipe gives data more slowly than the stages take it; speed up what writes it, or "
           "name files, which are read in parallel.";
  if (run.reads_the_disk)
    return "The inputs came from the disk, which sets the pace; a faster disk or compressed inputs "
           "would help.";
  return "Getting the inputs from the page cache takes longer than the stages; more stages in this "
         "config would cost little.";
}

std::string advice_on_decoding(const Account& run, Limit limit) {
  if (run.decodes_on_gpu) return run.costs.advice_on_gpu_decoding;
  if (limit == Limit::readers)
    return "Too few parts of the input can be decoded at once to keep the workers busy; several "
           "files in one run would be decoded side by side.";
  return run.costs.advice_on_decoding;
}

std::string advice_on_stage(const Account& run, const StageConfig& stage, Limit limit) {
  const std::string name = fmt::format("Stage \"{}\"", stage.name);
  if (limit == Limit::ending)
    return name + " took longer to sum up its results than the inputs took to stream.";
  if (limit == Limit::gpu) return name + " keeps the GPU busy; give it less data, or add a GPU.";
  if (limit == Limit::turns && stage.type->gathers)
    return name +
           R"( nearly always had batches waiting; make its function faster, or raise its "processes".)";
  if (limit == Limit::turns)
    return name +
           " takes its chunks one at a time, so more threads will not help; give it less data.";
  return name + " takes most of the workers' time; give it less data or more cores" +
         (stage.has_cuda_form() && run.gpus == 0 ? ", or a GPU if the run is long." : ".");
}

std::string advice_on_reduction(const Config& config, Limit limit) {
  if (limit == Limit::ending)
    return "Joining the states at the end took longer than streaming; fewer --threads make fewer "
           "of them.";
  const auto writes = [](const StageConfig& stage) { return stage.type->declaration.must_write; };
  if (std::ranges::any_of(config.stages, writes))
    return "The output is put into its files in order, which sets the pace; a faster disk or a "
           "higher --memory would help.";
  return "The chunks' states are merged one at a time; a larger --chunk-size makes fewer.";
}

std::string advice_on(const Candidate& worst, const Account& run, const Config& config) {
  switch (worst.part) {
    case Part::reading:
      return advice_on_reading(run, worst.limit);
    case Part::decoding:
      return advice_on_decoding(run, worst.limit);
    case Part::upload:
      return "Getting the data to the GPU sets the pace; more stages in this config would cost "
             "little.";
    case Part::reduction:
      return advice_on_reduction(config, worst.limit);
    default:
      return advice_on_stage(run, config.stages[stage_of(worst.part)], worst.limit);
  }
}

double to_microseconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

Value times_of(const Account& run, const Config& config) {
  const auto of = [&run](Part part) -> Value {
    const PartTime& time = run.parts[index_of(part)];
    return Value::Map{{"busy", to_microseconds(time.busy() + run.at_the_end[index_of(part)])},
                      {"waiting", to_microseconds(time.waiting)},
                      {"gpu", to_microseconds(time.on_gpus)}};
  };
  Value::Map stages;
  for (std::size_t stage = 0; stage < config.stages.size(); ++stage)
    stages.emplace_back(config.stages[stage].name, of(part_of(stage)));
  return Value::Map{{"start_up", to_microseconds(run.start_up)},
                    {"finishing", to_microseconds(run.finishing)},
                    {"reading", of(Part::reading)},
                    {"decoding", of(Part::decoding)},
                    {"upload", of(Part::upload)},
                    {"stages", stages},
                    {"reduction", of(Part::reduction)}};
}

}  // namespace

std::string name_of(Part part, const Config& config) {
  constexpr std::array names{"reading", "decoding", "upload", "reduction"};
  return part < Part::first_stage ? names.at(index_of(part))
                                  : "stage " + config.stages[stage_of(part)].name;
}

Value::Map explain(const Account& account, const Config& config) {
  Value::Map entries{{"time", times_of(account, config)}};
  if (account.start_up > std::max(account.streaming, account.finishing)) {
    entries.emplace_back("bottleneck", "start-up");
    entries.emplace_back(
        "advice", config.run.device == DeviceChoice::cuda
                      ? "Starting took longer than the work; --device auto starts a GPU only "
                        "where that pays."
                      : "Starting took longer than the work, so there is little to gain.");
    return entries;
  }
  const Candidate worst = account.finishing > account.streaming
                              ? Candidate{Limit::ending,
                                          Part(std::ranges::max_element(account.at_the_end) -
                                               account.at_the_end.begin()),
                                          1}
                              : std::ranges::max(candidates(account, config), {}, &Candidate::load);
  entries.emplace_back("bottleneck", name_of(worst.part, config));
  entries.emplace_back("advice", account.streaming + account.finishing < least_telling_seconds
                                     ? "The run was too short for its times to say much."
                                     : advice_on(worst, account, config));
  return entries;
}

}  // namespace headrace
