#include "pipeline/bench/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "headrace/error.hpp"
#include "pipeline/bench/trial.hpp"
#include "pipeline/config/loading.hpp"
#include "pipeline/config/words.hpp"
#include "pipeline/inputs/listing.hpp"
#include "pipeline/results/shown.hpp"
#include "pipeline/run/run.hpp"

namespace headrace::benchmarking {
namespace {

/// The streaming time to aim for on the CPU. A GPU that is ten times as fast then still has time to
/// settle.
constexpr double steady_seconds = 1.5;
constexpr std::uint64_t least_random_bytes = std::uint64_t{64} << 20;
constexpr std::uint64_t most_random_bytes = std::uint64_t{64} << 30;
/// Repeats are limited because every input read adds a line to the result.
constexpr std::uint64_t most_replayed_inputs = 100'000;
constexpr std::uint64_t least_replayed_bytes = 1 << 20;

}  // namespace

bool has_set(const Request& request, std::string_view key) {
  return std::ranges::any_of(request.overrides,
                             [key](const Override& change) { return same_word(change.key, key); });
}

Workload::Workload(Request request, Registry& registry, const std::atomic<bool>* stop)
    : registry_(&registry),
      stop_(stop),
      request_(std::move(request)),
      config_(load_config(request_, registry)) {
  const bool has_choice = request_.inputs.empty() && !has_set(request_, "source.paths") &&
                          config_.source->generate == nullptr && config_.inputs.repeat == 1;
  if (has_choice) leave_out_writers();
  reads_the_sample_video_ =
      has_choice && config_.file != request_.config && config_.source->declaration.type == "video";
  if (has_choice && use_random_data()) {
    scale_key_ = "source.size";
    amount_ = least_amount_ = least_random_bytes;
    most_amount_ = most_random_bytes;
  }
  if (config_.source->generate != nullptr) return;

  files_ = list_inputs(config_.inputs, stop_).inputs;
  for (const Input& file : files_) {
    if (file.type != Input::Type::file)
      throw UsageError(file.path +
                       " is a pipe, and bench reads its inputs many times; save it as a file");
  }
  // A stage that drops duplicates would pass on only one copy of repeated inputs.
  const bool drops_repeats = std::ranges::any_of(config_.stages, [](const StageConfig& stage) {
    return stage.type->declaration.type == "dedup";
  });
  if (has_choice && !drops_repeats && (!writes() || config_.kind == Kind::rows)) {
    scale_key_ = "source.repeat";
    most_amount_ = std::max<std::uint64_t>(1, most_replayed_inputs / files_.size());
  }
}

bool Workload::try_with(std::vector<Override> changes) {
  try {
    config_ = load_config(with(request_, changes), *registry_);
  } catch (const UsageError&) {
    return false;
  }
  std::ranges::move(changes, std::back_inserter(request_.overrides));
  return true;
}

// Stages that write would fill the disk, and the benchmark would measure little but the disk.
void Workload::leave_out_writers() {
  std::vector<Override> changes;
  for (const StageConfig& stage : config_.stages) {
    if (stage.type->declaration.must_write)
      changes.push_back(setting("stages." + stage.name, "null"));
  }
  has_left_out_writers_ = !changes.empty() && try_with(changes);
}

// Formats that must be decoded are not replaced by random data, since decoding is most of their
// cost.
bool Workload::use_random_data() {
  const std::map<std::string, std::string> kinds{
      {"bytes", "bytes"}, {"text", "text"}, {"dataset", "text"}, {"npy", "rows"}};
  const auto kind = kinds.find(config_.source->declaration.type);
  const bool has_own_inputs = config_.file == request_.config && !config_.inputs.paths.empty();
  // Random text has no keys.
  const bool needs_records =
      std::ranges::any_of(config_.columns,
                          [](const StoredColumn& column) { return column.key.has_value(); }) ||
      (config_.source->declaration.has_keys &&
       std::ranges::any_of(config_.stages, [](const StageConfig& stage) {
         return stage.type->declaration.must_write;
       }));
  if (kind == kinds.end() || has_own_inputs || needs_records) return false;

  std::vector<Override> changes{setting("source", "{type: random, kind: " + kind->second + "}")};
  for (const StageConfig& stage : config_.stages) {
    for (const Option& option : stage.type->declaration.options) {
      const bool is_path =
          option.type == OptionType::path || option.type == OptionType::path_or_number;
      if (!is_path || !stage.options[option.name].is<std::string>()) continue;
      if (std::ranges::count(option.choices, "random") == 0)
        return false;  // The option's file fits only the real rows.
      changes.push_back(setting(fmt::format("stages.{}.{}", stage.name, option.name), "random"));
    }
  }
  return try_with(changes);
}

Request Workload::with_amount(std::uint64_t amount) const {
  return scale_key_.empty() ? request_
                            : with(request_, {setting(scale_key_, std::to_string(amount))});
}

void Workload::enlarge_the_sample_video(const Site& site) {
  if (!reads_the_sample_video_) return;
  const Request scaling{
      .config = config_.name,
      .overrides = {setting("stages",
                            "{shots: {type: shots}, clips: {type: write, format: mp4, width: 1920, "
                            "height: 1080, preset: veryfast, crf: 10}}"),
                    {"run.out", site / "sample", "--out"},
                    setting("run.device", "cpu")}};
  run(load_config(scaling, *registry_), *registry_, {.stop = stop_});
  has_enlarged_the_sample_ = try_with({{"source.paths", site / "sample/clips", "the sample"}});
  files_ = list_inputs(config_.inputs, stop_).inputs;
  if (!scale_key_.empty()) most_amount_ = most_replayed_inputs / files_.size();
}

void Workload::calibrate(const Site& site) {
  while (amount_ < most_amount_) {
    const Trial trial = run_trial(with(request(), {setting("run.device", "cpu")}), writes(), site);
    if (trial.streaming > steady_seconds / 2) return;
    const double factor = std::min(32.0, steady_seconds / trial.streaming);
    amount_ = std::min(most_amount_, amount_ * static_cast<std::uint64_t>(factor));
  }
}

std::uint64_t Workload::stored_bytes(const std::vector<Override>& changes) const {
  const Config scaled = load_config(with(request(), changes), *registry_);
  if (files_.empty())
    return scaled.source->generate(scaled.source_options).size * scaled.inputs.repeat;
  std::uint64_t bytes = 0;
  for (const Input& file : list_inputs(scaled.inputs, stop_).inputs) bytes += file.size;
  return bytes * scaled.inputs.repeat;
}

bool Workload::replays_little() const {
  return scale_key_ == "source.repeat" && !has_enlarged_the_sample_ &&
         stored_bytes() < amount_ * least_replayed_bytes;
}

std::string Workload::described() const {
  const std::uint64_t repeat = load_config(request(), *registry_).inputs.repeat;
  std::string text = shown_bytes(static_cast<double>(stored_bytes()) / static_cast<double>(repeat));
  text += files_.empty()
              ? " of random " + name_of(config_.kind)
              : fmt::format(" in {} file{}", files_.size(), files_.size() == 1 ? "" : "s");
  if (has_enlarged_the_sample_) text += " of the sample as 1080p H.264";
  if (repeat > 1) text += fmt::format(", read {} times over", repeat);
  return text + (has_left_out_writers_ ? ", with no writing" : "");
}

}  // namespace headrace::benchmarking
