#include "pipeline/bench/trial.hpp"

#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "headrace/error.hpp"
#include "headrace/help.hpp"
#include "pipeline/config/overrides.hpp"
#include "pipeline/results/escape.hpp"
#include "pipeline/results/json.hpp"
#include "pipeline/system/child_process.hpp"
#include "pipeline/system/stopwatch.hpp"

namespace headrace::benchmarking {
namespace {

// The program's exit codes.
constexpr int wrong_call = 2;
constexpr int bad_inputs = 3;

std::vector<std::string> command_for(const Request& request) {
  std::vector<std::string> words{"headrace", "run", "--json"};
  for (const Override& change : request.overrides)
    words.insert(words.end(), {"--set", as_typed(change)});
  for (const std::string& plugin : request.plugins) words.insert(words.end(), {"--plugin", plugin});
  words.insert(words.end(), {"--", request.config});
  words.insert(words.end(), request.inputs.begin(), request.inputs.end());
  return words;
}

struct Ending {
  int code;
  double seconds;
  double cpu_seconds;
};

Ending run_program(const std::string& program, std::vector<std::string> words,
                   const std::string& output, bool starts_others, const Site& site) {
  const double start = now();
  const ChildEnding ending = run_to_its_end({.program = program,
                                             .words = std::move(words),
                                             .output = output,
                                             .errors = site / "messages",
                                             .starts_others = starts_others,
                                             .is_stopped = [&site] { return site.is_stopped(); }});
  if (site.is_stopped()) throw Interrupted();
  return {ending.code, now() - start, cpu_seconds_in(ending.usage)};
}

std::string last_line_of(const std::string& path) {
  std::ifstream file(path);
  std::string last;
  for (std::string line; std::getline(file, line);) last = line;
  return from_text(last);
}

Trial read_trial(const std::string& path, double seconds) {
  using nlohmann::json;
  const auto without_the_inputs = [](int depth, json::parse_event_t event, const json& parsed) {
    return depth != 1 || event != json::parse_event_t::key || parsed == "run" ||
           parsed == "results";
  };
  const json whole = json::parse(std::ifstream(path), without_the_inputs);
  const json& run = whole.at("run");
  const json& time = run.at("time");
  const double cpu_chunks = run.at("chunks").at("cpu");
  const double gpu_chunks = run.at("chunks").at("cuda");
  const double finishing = time.at("finishing");
  Trial trial{
      .seconds = seconds - run.value("generating_seconds", 0.0),
      .streaming = run.at("seconds").get<double>() - time.at("start_up").get<double>() - finishing,
      .finishing = finishing,
      .transfer = time.at("upload").at("gpu"),
      .bytes = run.at("bytes"),
      .records = run.at("records_read"),
      .uploaded = run.at("uploaded_bytes"),
      .gpu_share = gpu_chunks / std::max(1.0, cpu_chunks + gpu_chunks),
      .bottleneck = run.at("bottleneck"),
      .gpu = run.at("gpu").is_null() ? "" : run.at("gpu").get<std::string>(),
      .decodes = time.at("decoding").at("busy") > 0};
  for (const json& stage : time.at("stages")) {
    trial.kernels += gpu_chunks > 0
                         ? stage.at("gpu").get<double>()
                         : stage.at("busy").get<double>() / run.at("threads").get<double>();
  }
  for (const json& stage : whole.at("results")) {
    if (stage.contains("tokens") && stage.at("tokens").is_number())
      trial.tokens = std::max(trial.tokens, stage.at("tokens").get<double>());
  }
  return trial;
}

}  // namespace

std::string as_typed(const Override& change) {
  const Value& value = change.value;
  const bool is_plain =
      value.is<std::string>() && (change.may_be_yaml || !starts_like_yaml(value.as<std::string>()));
  return change.key + '=' + (is_plain ? value.as<std::string>() : to_json(value));
}

Trial run_trial(Request request, bool writes, const Site& site) {
  if (writes) request.overrides.push_back({"run.out", site / "out", "--out"});
  const auto [code, seconds, cpu_seconds] =
      run_program(library_folder().parent_path() / "bin/headrace", command_for(request),
                  site / "result", /*starts_others=*/false, site);
  std::filesystem::remove_all(site / "out");
  if (code >= 128) throw FailedTrial("a run was ended by signal " + std::to_string(code - 128));
  if (code == wrong_call) throw UsageError(last_line_of(site / "messages"));
  if (code != 0 && code != bad_inputs) throw FailedTrial(last_line_of(site / "messages"));
  Trial trial = read_trial(site / "result", seconds);
  trial.cpu_seconds = cpu_seconds;
  trial.had_bad_inputs = code == bad_inputs;
  return trial;
}

// Some programs stop early if their output is /dev/null, as grep does. Without pipefail, a pipe
// whose first program fails would be timed as a very quick success.
Trial run_other_program(const std::string& command, const Site& site) {
  const Ending ending = run_program("/bin/bash", {"bash", "-o", "pipefail", "-c", command},
                                    site / "printed", /*starts_others=*/true, site);
  std::filesystem::remove(site / "printed");
  if (ending.code != 0) {
    const std::string why = last_line_of(site / "messages");
    throw FailedTrial(fmt::format("{} exited with {}{}{}", in_quotes(command), ending.code,
                                  why.empty() ? "" : ": ", why));
  }
  Trial trial;
  trial.seconds = ending.seconds;
  trial.cpu_seconds = ending.cpu_seconds;
  return trial;
}

double cpu_seconds_in(const rusage& usage) {
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         (static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
}

}  // namespace headrace::benchmarking
