#include "tests/support/running.hpp"

#include <cstdlib>
#include <random>
#include <sstream>

#include "pipeline/device/device.hpp"
#include "pipeline/results/json.hpp"

namespace headrace {

void PrintTo(const Value& value, std::ostream* out) { *out << to_json(value); }

namespace test {

Config load(Registry& registry, const Pipeline& pipeline, const Settings& settings) {
  ConfigRequest request{.config = write_file("test.yaml", "source: " + pipeline.source +
                                                              "\nstages: " + pipeline.stages),
                        .inputs = pipeline.inputs};
  if (pipeline.keeps_tables) request.overrides.push_back({"run.out", "out", "out"});
  for (const auto& [key, value] : settings) request.overrides.push_back({"run." + key, value, key});
  return load_config(request, registry);
}

Result run_with(Registry& registry, const Pipeline& pipeline, const Settings& settings,
                const RunControl& control) {
  return run(load(registry, pipeline, settings), registry, control);
}

std::function<Shares()> fickle_shares(unsigned seed) {
  return [random = std::mt19937(seed)]() mutable {
    return Shares{
        .cpu_jobs = random() % 3, .uses_gpus = random() % 3 > 0, .least_gain_by_moving = 0};
  };
}

Settings saving(Settings settings) {
  settings.insert({{"out", "out"}, {"checkpoint", "1e-9"}});
  return settings;
}

bool stop_early(const Config& config, Registry& registry, Result* result) {
  std::atomic<bool> stop = false;
  try {
    Result whole = run(config, registry,
                       {.stop = &stop, .on_progress = [&stop](const Progress&) { stop = true; }});
    if (result != nullptr) *result = std::move(whole);
    return false;
  } catch (const Interrupted&) {
    return true;
  }
}

Resumed run_with_pauses(Registry& registry, const Pipeline& pipeline,
                        const std::vector<Settings>& settings) {
  std::filesystem::remove_all("out");
  std::vector<Config> configs;
  configs.reserve(settings.size());
  for (Settings each : settings) {
    each.insert({{"out", "out"}, {"resume", "true"}});
    configs.push_back(load(registry, pipeline, each));
  }
  Resumed resumed;
  while (stop_early(configs[resumed.pauses % configs.size()], registry, &resumed.result))
    ++resumed.pauses;
  return resumed;
}

Result run_in_shards(Registry& registry, const Pipeline& pipeline, int count, Settings settings) {
  std::filesystem::remove_all("shards");
  std::filesystem::remove_all("out");
  std::vector<std::string> folders;
  for (int index = count - 1; index >= 0; --index) {
    settings["shard"] = std::to_string(index) + '/' + std::to_string(count);
    settings["out"] = folders.emplace_back("shards/" + std::to_string(index));
    run_with(registry, pipeline, settings);
  }
  return merge(folders, {{"run.out", "out", "--out"}}, registry);
}

std::string smallest_budget(Registry& registry, const Pipeline& pipeline, Settings settings) {
  for (int kibibytes = 64;; kibibytes += 64) {
    settings["memory"] = std::to_string(kibibytes) + "KiB";
    bool all_fit = false;
    refusals_of([&] {
      const std::vector<std::string> outcomes = outcomes_of(run_with(registry, pipeline, settings));
      all_fit = !testing::Value(outcomes, testing::Contains(testing::HasSubstr("raise --memory")));
    });
    if (all_fit) {
      return settings["memory"];
    }
  }
}

Value everything_in(const StageResult& stage) {
  Value::Map all = stage.report.values;
  for (const Table& table : stage.tables) {
    Value::List rows;
    table.for_each_row([&rows](const Value::List& cells) { rows.emplace_back(cells); });
    EXPECT_EQ(rows.size(), table.rows()) << "the pipeline must keep its tables";
    all.emplace_back("table " + table.name(), rows);
  }
  return all;
}

Value values_of(const Result& result, const std::string& stage) {
  for (const StageResult& each : result.stages) {
    if (each.name == stage) return each.report.values;
  }
  throw std::out_of_range("no result of stage " + stage);
}

std::vector<std::string> outcomes_of(const Result& result) {
  std::vector<std::string> outcomes(result.inputs.size(), "ok");
  for (const auto& [input, problem] : result.problems) {
    outcomes.at(input) = problem.status() + (": " + problem.error);
  }
  return outcomes;
}

std::vector<std::string> refusals_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const UsageError& error) {
    return error.problems();
  }
  return {};
}

std::string why_no_gpu() {
  try {
    Registry().count_devices();
  } catch (const std::exception& error) {
    const char* const required = std::getenv("HEADRACE_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") {
      ADD_FAILURE() << "HEADRACE_REQUIRE_GPU=1, but " << error.what();
    }
    return error.what();
  }
  return "";
}

}  // namespace test
}  // namespace headrace
