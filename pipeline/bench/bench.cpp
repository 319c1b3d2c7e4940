#include "pipeline/run/bench_service.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "headrace/error.hpp"
#include "headrace/module/service.hpp"
#include "pipeline/bench/baseline.hpp"
#include "pipeline/bench/limits.hpp"
#include "pipeline/bench/own_stages.hpp"
#include "pipeline/bench/rounds.hpp"
#include "pipeline/config/loading.hpp"
#include "pipeline/config/words.hpp"
#include "pipeline/results/json.hpp"
#include "pipeline/results/output_file.hpp"

namespace headrace::benchmarking {
namespace {

constexpr std::size_t most_settings = 256;

void require_sweepable(const std::string& key, const std::string& as_written) {
  if (same_word(key, "run.device"))
    throw UsageError("bench tries each device by itself; --device picks one");
  if (same_word(key, "run.out") || same_word(key, "run.trace"))
    throw UsageError("bench cannot sweep " + as_written);
}

/// Every way to take one value from each sweep, as rows with no device.
std::vector<Row> settings_of(const std::vector<std::string>& sweeps) {
  std::vector<Row> all(1);
  std::set<std::string> keys;
  for (const std::string& sweep : sweeps) {
    const std::size_t equals = sweep.find('=');
    if (equals == 0 || equals >= sweep.size() - 1)
      throw UsageError("--sweep takes KEY=VALUES, such as threads=1,2,4, not " + in_quotes(sweep));
    const std::string name = sweep.substr(0, equals);
    const std::string key = name.find('.') == std::string::npos ? "run." + name : name;
    require_sweepable(key, name);
    if (!keys.insert(folded(key)).second)
      throw UsageError(name + " is swept twice; give all its values to one --sweep");
    std::vector<Row> longer;
    for (const Row& row : all) {
      for (const auto part : std::views::split(std::string_view(sweep).substr(equals + 1), ',')) {
        const std::string value(part.begin(), part.end());
        longer.push_back(row);
        longer.back().settings +=
            fmt::format("{}{}={}", row.settings.empty() ? "" : " ", name, value);
        longer.back().changes.push_back({key, value, "--sweep " + sweep, /*may_be_yaml=*/true});
        if (longer.size() > most_settings)
          throw UsageError(
              fmt::format("the sweeps make over {} settings; take fewer", most_settings));
      }
    }
    all = std::move(longer);
  }
  return all;
}

/// Returns all the devices, unless the command line picks one. A device that the config file names
/// applies only to ordinary runs.
std::vector<std::string> devices_for(const Request& request, const Config& config) {
  if (!has_set(request, "run.device")) return {"cpu", "cuda", "auto"};
  return {config.resolved["run"]["device"].as<std::string>()};
}

/// Returns the flags and each --set as text, except the device, which differs from row to row.
std::string changes_in(const Request& request) {
  std::string all;
  for (const Override& change : request.overrides) {
    if (!same_word(change.key, "run.device")) all += (all.empty() ? "" : " ") + as_typed(change);
  }
  return all;
}

/// Measures overlap and limits, and compares the devices. Call it after the timed runs, which would
/// start faster if this process had already started CUDA.
void look_closer(const Workload& workload, const BenchOptions& options, Registry& registry,
                 const Site& site, Findings& findings) {
  add_own_stages(registry);
  std::vector<std::string> beside_cpu;
  for (const Row& row : findings.rows) {
    if (row.settings != findings.rows[0].settings) break;
    if (row.device != "cpu") beside_cpu.push_back(row.device);
    if (row.device != "auto")
      findings.overlap.push_back(measure_overlap(workload, row, options.is_cold, registry, site));
  }
  findings.limits = measure_limits(workload, findings.rows, options.is_cold, registry, site);
  std::erase_if(findings.limits, [&findings](const Limit& limit) {
    if (limit.reached <= limit.rate) return false;
    findings.notes.push_back(fmt::format(
        R"(the limit "{}" is left out, since a run was faster than it was measured to be)",
        limit.name));
    return true;
  });
  findings.compared = compare_devices(workload.small_request(), beside_cpu, registry, site);
}

void save(const std::filesystem::path& path, std::string_view content) {
  publish_file(path.string() + ".part", path, [content](TextSink& out) { out << content; });
}

void give(const Findings& findings, const BenchOptions& options, std::FILE* stream,
          const RunControl& control) {
  const std::string json = to_json(as_value(findings), JsonLayout::indented) + "\n";
  TextSink out(stream, "the figures");
  if (options.json) {
    out << json;
  } else {
    write_for_terminal(findings, out);
  }
  out.flush();
  for (const std::string& note : findings.notes) control.say(note);
  for (const std::string& slowdown : findings.slowdowns) control.say("slower: " + slowdown);
  if (!findings.devices_agree()) control.say("the devices disagree");
  if (options.out.empty()) return;
  const std::filesystem::path folder = options.out;
  save(folder / "bench.csv", as_csv(findings));
  save(folder / "bench.png", as_string(service<Painter>().png(as_plot(findings))));
  save(folder / "bench.json", json);
  control.say("wrote the figures to " + options.out);
}

std::vector<Row> rows_for(const Request& request, const BenchOptions& options,
                          const Workload& workload, Registry& registry) {
  std::vector<Row> rows;
  for (const Row& settings : settings_of(options.sweeps)) {
    for (const std::string& device : devices_for(request, workload.config())) {
      Row& row = rows.emplace_back(settings);
      row.device = device;
      row.changes.push_back(setting("run.device", device));
      const Config tried = load_config(with(workload.request(), row.changes), registry);
      if (tried.run.resume || tried.run.shard)
        throw UsageError("bench times whole runs; leave out run.resume and run.shard");
      if (tried.inputs.repeat > 1 && !options.against.empty())
        throw UsageError("--against reads the inputs once, so leave out source.repeat");
    }
  }
  return rows;
}

BenchVerdict run_bench(const Request& request, const BenchOptions& options, std::FILE* stream,
                       Registry& registry, const RunControl& control) {
  if (!options.against.empty() && request.inputs.empty())
    throw UsageError("--against needs an INPUT, so that both programs get the same data");
  Workload workload(request, registry, control.stop);
  if (workload.config().run.trace)
    throw UsageError("bench writes no trace; use `headrace run --trace` for one");
  if (options.is_cold && workload.files().empty())
    throw UsageError("--cold needs files to evict; name an INPUT");
  std::vector<Row> rows = rows_for(request, options, workload, registry);
  const auto baseline =
      options.baseline.empty() ? std::nullopt : std::optional(Baseline(options.baseline));
  if (std::error_code error;
      !options.out.empty() && (std::filesystem::create_directories(options.out, error), error))
    throw UsageError(
        fmt::format("cannot write to the folder {}: {}", options.out, error.message()));

  const RunOptions& run = workload.config().run;
  const Site site{Scratch(run.temp == run.out ? std::nullopt : run.temp), control.stop};
  workload.enlarge_the_sample_video(site);
  if (baseline && baseline->amount() > 0) {
    workload.set_amount(baseline->amount());
  } else if (!options.is_cold) {
    workload.calibrate(site);
  }
  for (Row& row : rows) row.stored_bytes = workload.stored_bytes(row.changes);
  Findings findings{.config = workload.config().name,
                    .changes = changes_in(request),
                    .data = workload.described(),
                    .stored_bytes = workload.stored_bytes(),
                    .amount = workload.amount(),
                    .is_cold = options.is_cold,
                    .kind = workload.config().kind,
                    .rows = std::move(rows)};
  for (const std::string& command : options.against)
    findings.against.push_back({.device = "other", .settings = command, .changes = {}});
  if (baseline) baseline->require_like(findings);

  control.say(
      fmt::format("timing {} row{}", findings.rows.size(), findings.rows.size() == 1 ? "" : "s"));
  if (workload.replays_little())
    findings.notes.emplace_back(
        "the inputs are tiny, so this times opening them; name larger ones");
  time_in_rounds(workload, options, site, control, findings);
  if (baseline) baseline->judge(findings);
  look_closer(workload, options, registry, site, findings);
  give(findings, options, stream, control);
  return {.has_passed = findings.devices_agree() && findings.slowdowns.empty(),
          .had_bad_inputs = findings.rows[0].median().had_bad_inputs};
}

struct BenchCommand : Bench {
  BenchCommand() : Bench{run_bench} {}
};

HEADRACE_SERVICE(Bench, BenchCommand);

}  // namespace
}  // namespace headrace::benchmarking
