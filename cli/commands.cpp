#include "cli/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/environment.hpp"
#include "cli/messages.hpp"
#include "cli/progress_line.hpp"
#include "cli/signals.hpp"
#include "pipeline/describe/diagram.hpp"
#include "pipeline/describe/reference.hpp"
#include "pipeline/describe/schema.hpp"
#include "pipeline/results/escape.hpp"
#include "pipeline/results/json.hpp"
#include "pipeline/results/stats.hpp"
#include "pipeline/results/terminal.hpp"
#include "pipeline/run.hpp"

namespace headrace::cli {
namespace {

TextSink standard_output() { return {stdout, "to standard output"}; }

ExitCode print(const std::string& text) {
  (standard_output() << text).flush();
  return ExitCode::ok;
}

Result run_watched(const Config& config, Registry& registry) {
  const StopOnSignal signals;
  ProgressLine line;
  return run(config, registry,
             {.stop = &StopOnSignal::flag(),
              .on_progress = [&line](const Progress& progress) { line.show(progress); },
              .on_note = say});
}

bool is_sample(const std::string& path, const Config& config) {
  std::error_code is_no_file;
  const auto in_full = [&](const std::filesystem::path& of) {
    return std::filesystem::canonical(of, is_no_file);
  };
  return in_full(path).native().starts_with(
      (in_full(config.file).parent_path().parent_path() / "samples/").native());
}

/// A shipped config's own paths lead to samples, which are not what someone with inputs means.
void note_sample_options(const Config& config) {
  for (const StageConfig& stage : config.stages) {
    for (const auto& [key, value] : stage.options.as<Value::Map>()) {
      if (!value.is<std::string>() || !is_sample(value.as<std::string>(), config)) continue;
      say(fmt::format(
          R"(stage "{0}" uses a sample as its "{1}"; give your own with --set stages.{0}.{1}=PATH)",
          stage.name, key));
    }
  }
}

void print_result(const Result& result, bool json) {
  TextSink out = standard_output();
  (json ? write_json : write_for_terminal)(result, out);
  out.flush();
}

void say_where_it_is(const Result& result, const std::string& folder) {
  if (result.shard) {
    say(fmt::format("shard {} is in {}; `headrace merge` joins all the shards' folders",
                    result.shard->described(), folder));
  } else if (result.is_written) {
    say((result.is_repeated ? "the results are in " : "wrote the results to ") + folder);
  }
}

ExitCode report_problems(const Result& result) {
  if (result.problems.empty()) return ExitCode::ok;
  constexpr std::size_t most_shown = 20;
  std::size_t shown = 0;
  for (const auto& [input, problem] : result.problems) {
    if (shown++ == most_shown) break;
    say(fmt::format("{}: {}: {}", result.inputs[input].path, problem.status(), problem.error));
  }
  say(fmt::format("{} of {} inputs could not be read whole{}", result.problems.size(),
                  result.inputs.size(), shown > most_shown ? "; --json lists them all" : ""));
  return ExitCode::bad_inputs;
}

}  // namespace

ExitCode run_command(const ConfigRequest& request, bool json, bool stats) {
  Registry registry;
  const Config config = load_config(request, registry);
  const bool is_shipped = config.file != request.config;
  if (is_shipped && !config.inputs.base.empty() && config.source->generate == nullptr) {
    say("no INPUT was given, so this reads a sample; name files or folders, or - for a pipe");
  } else if (is_shipped) {
    note_sample_options(config);
  }
  std::ranges::for_each(config.warnings(), say);
  prepare_environment_for(config);
  const Result result = run_watched(config, registry);

  print_result(result, json);
  if (stats) {
    TextSink messages(stderr, "to standard error");
    write_stats(result.run, messages);
  }
  say_where_it_is(result, config.run.out.value_or(""));
  if (is_shipped && config.source->declaration.type == "text" &&
      result.inputs[0].path.find(".jsonl") != std::string::npos) {
    say("that counted the JSON itself; for the text in it, add --set source.type=jsonl");
  }
  return report_problems(result);
}

ExitCode merge_command(const std::vector<std::string>& folders,
                       const std::vector<Override>& overrides, bool json) {
  Registry registry;
  const Result result = [&] {
    const StopOnSignal signals;
    return merge(folders, overrides, registry, {.stop = &StopOnSignal::flag(), .on_note = say});
  }();
  print_result(result, json);
  say_where_it_is(result, result.run["config"]["run"]["out"].as<std::string>());
  return report_problems(result);
}

ExitCode check_command(const ConfigRequest& request) {
  Registry registry;
  const Config config = load_config(request, registry);
  std::ranges::for_each(config.warnings(), say);
  std::string text = fmt::format("{}: ok\n  source: {}\n", for_terminal(config.file),
                                 config.source->declaration.type);
  for (const StageConfig& stage : config.stages) {
    text += fmt::format("  {}: {}, reading {}\n", stage.name, stage.type->declaration.type,
                        stage.input ? config.stages[*stage.input].name : "source");
  }
  return print(text);
}

ExitCode graph_command(const ConfigRequest& request, bool dot) {
  Registry registry;
  const Config config = load_config(request, registry);
  return print(dot ? to_dot(config) : to_mermaid(config));
}

ExitCode stages_command(const std::string& type, bool markdown) {
  Registry registry;
  if (markdown) return print(reference_page(registry));
  return print(type.empty() ? list_types(registry) : describe_type(registry, type));
}

ExitCode schema_command() {
  Registry registry;
  return print(to_json(config_schema(registry), JsonLayout::indented) + "\n");
}

}  // namespace headrace::cli
