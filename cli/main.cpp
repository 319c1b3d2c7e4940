// The command line: its grammar, and the exit code for each way in which a command can end.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "cli/bench/bench.hpp"
#include "cli/commands.hpp"
#include "cli/environment.hpp"
#include "cli/messages.hpp"
#include "cli/signals.hpp"
#include "pipeline/config/config_file.hpp"
#include "pipeline/config/engine_options.hpp"
#include "pipeline/config/words.hpp"
#include "pipeline/error.hpp"
#include "pipeline/run.hpp"

namespace headrace::cli {
namespace {

Override parse_set(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0) {
    throw UsageError(fmt::format("--set takes KEY=VALUE, such as stages.histogram.bins=16, not {}",
                                 in_quotes(text)));
  }
  return {
      .key = text.substr(0, equals), .value = text.substr(equals + 1), .origin = "--set " + text};
}

void add_set_flag(CLI::App& command, ConfigRequest& request, const std::string& description) {
  command
      .add_option_function<std::vector<std::string>>(
          "--set",
          [&request](const std::vector<std::string>& texts) {
            for (const std::string& text : texts) request.overrides.push_back(parse_set(text));
          },
          description)
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_config_arguments(CLI::App& command, ConfigRequest& request) {
  command.footer([] { return "A shipped config is " + one_of(shipped_configs()) + ".\n"; });
  command.add_option("CONFIG", request.config, "A YAML file, or the name of a shipped config")
      ->required()
      ->type_name("");
  add_set_flag(command, request, "Override any key of the config, as in stages.histogram.bins=16");
}

std::string placeholder_for(const Option& option) {
  if (option.type == OptionType::choice) return CLI::detail::join(option.choices, "|");
  if (option.type == OptionType::size) return "SIZE";
  if (option.type == OptionType::integers) return "N,N...";
  if (option.type == OptionType::duration) return "TIME|never";
  if (option.name == "shard") return "I/N";
  if (option.name == "trace") return "FILE";
  return option.type == OptionType::path ? "DIR" : "N";
}

/// A flag for each key of the config's `run`, or for those that are `chosen`.
void add_run_flags(CLI::App& command, ConfigRequest& request,
                   const std::set<std::string>& chosen = {}) {
  for (const Option& option : run_options()) {
    if (!chosen.empty() && !chosen.contains(option.name)) continue;
    std::string flag = "--" + option.name;
    std::ranges::replace(flag, '_', '-');
    const auto set = [&request, &option, flag](const std::string& value) {
      if (option.type == OptionType::path && value.starts_with('-')) {
        throw UsageError(fmt::format("{} needs a path, not {}; write ./{} if that is its name",
                                     flag, in_quotes(value), value));
      }
      request.overrides.push_back(
          {.key = "run." + option.name, .value = value, .origin = flag, .is_literal = true});
    };
    if (option.type == OptionType::boolean) {
      command.add_flag_callback(flag, [set] { set("true"); }, option.description);
    } else {
      command.add_option_function<std::string>(flag, set, option.description)
          ->type_name(placeholder_for(option))
          ->take_last();
    }
  }
}

void add_inputs(CLI::App& command, ConfigRequest& request) {
  command
      .add_option("INPUT", request.inputs,
                  "Files, folders, globs, - or @LIST. They replace source.paths")
      ->type_name("");
}

void add_bench_flags(CLI::App& command, bench::Wishes& wishes) {
  command
      .add_option("--runs", wishes.runs,
                  "How many timed runs, after one to warm up. The default is 5")
      ->type_name("N")
      ->check(CLI::Range(1, 1000));
  command
      .add_option("--sweep", wishes.sweeps,
                  "Try each value of a key, as in threads=1,2,4 or stages.pca.batch=64,128")
      ->type_name("KEY=VALUES")
      ->allow_extra_args(false);
  command.add_flag("--cold", wishes.is_cold,
                   "Evict the inputs from the page cache before each run");
  command.add_flag("--json", wishes.json, "Print the figures as JSON");
  command.add_option("--out", wishes.out, "A folder for bench.json, bench.csv and bench.png")
      ->type_name("DIR");
  command
      .add_option("--baseline", wishes.baseline,
                  "An earlier bench.json. Exit 1 if a row is slower beyond noise")
      ->type_name("FILE");
}

/// CLI11's own message for a word that it does not know offers no help.
std::string explain(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const std::vector<std::string> unknown = app.remaining(true);
  std::vector<std::string> known;
  if (chosen.empty()) {
    for (const CLI::App* const command : app.get_subcommands({}))
      known.push_back(command->get_name());
    if (unknown.empty()) return "a command is needed: " + one_of(known) + "; see `headrace --help`";
    return "there is no command " + in_quotes(unknown[0]) + suggestion(unknown[0], known);
  }
  const std::string command = "headrace " + chosen[0]->get_name();
  if (unknown.empty() || !unknown[0].starts_with('-')) {
    return fmt::format("{}; see `{} --help`", error.what(), command);
  }
  const std::string name = folded(unknown[0].substr(0, unknown[0].find('='))).erase(0, 2);
  if (const std::string home = home_of_option(name); !home.empty()) {
    return fmt::format("`{}` has no flag {}; use --set {}.{}=VALUE", command, in_quotes(unknown[0]),
                       home, name);
  }
  for (const CLI::Option* const option : chosen[0]->get_options()) {
    if (option->nonpositional()) known.push_back(option->get_name());
  }
  return fmt::format("`{}` has no flag {}{}", command, in_quotes(unknown[0]),
                     suggestion(unknown[0], known));
}

/// CLI11 takes them last first. It would read the path [a,b] as a list of two, and forgets a `--`
/// that comes after the first INPUT.
std::vector<std::string> arguments_for_cli11(int argc, char** argv) {
  std::vector<std::string> arguments;
  bool only_paths = false;
  for (const std::string argument : std::span(argv, argc).subspan(1)) {
    if (argument == "--" && !std::exchange(only_paths, true)) continue;
    const bool like_a_flag = only_paths && argument.starts_with('-') && argument != "-";
    arguments.push_back(like_a_flag || argument.starts_with('[') ? "./" + argument : argument);
  }
  std::ranges::reverse(arguments);
  return arguments;
}

ExitCode dispatch(int argc, char** argv) {
  CLI::App app("Headrace streams files through CPU and GPU stages that one YAML file describes.",
               "headrace");
  app.set_version_flag("--version", fmt::format("headrace {}", version()));
  app.require_subcommand(1);
  app.footer(
      "Exit codes: 0 every input was read whole; 1 the run failed; 2 wrong call or config;\n"
      "3 finished, but some inputs were partial or failed; 130, 143 interrupted.");

  ConfigRequest request;
  bool json = false;
  CLI::App* const run = app.add_subcommand("run", "Run a pipeline");
  add_config_arguments(*run, request);
  run->add_flag("--json", json, "Print the result as JSON");
  bool stats = false;
  run->add_flag("--stats", stats, "Say where the time went, on standard error");
  add_run_flags(*run, request);
  add_inputs(*run, request);

  std::vector<std::string> shards;
  CLI::App* const merge = app.add_subcommand("merge", "Join the outputs of shards");
  merge->add_option("DIR", shards, "The --out folders of all the shards, in any order")
      ->required()
      ->type_name("");
  merge->add_flag("--json", json, "Print the result as JSON");
  add_set_flag(*merge, request,
               "Say where a file that the config names is now, as in stages.scores.model=DIR");
  add_run_flags(*merge, request, {"threads", "memory", "out", "temp", "tables", "overwrite"});
  merge->get_option("--out")->required()->description("The folder for the joined outputs.");

  bench::Wishes wishes;
  CLI::App* const bench =
      app.add_subcommand("bench", "Time a pipeline on each device, beside the machine's limits");
  add_config_arguments(*bench, request);
  add_bench_flags(*bench, wishes);
  add_run_flags(*bench, request,
                {"device", "gpus", "gpu_memory", "threads", "memory", "chunk_size", "on_error",
                 "limit", "temp"});
  add_inputs(*bench, request);

  CLI::App* const check = app.add_subcommand("check", "Validate a config, and read no data");
  add_config_arguments(*check, request);

  std::string format = "mermaid";
  CLI::App* const graph = app.add_subcommand("graph", "Print a config's graph as Mermaid or DOT");
  add_config_arguments(*graph, request);
  graph->add_option("--format", format, "The language to draw in. The default is Mermaid")
      ->transform(CLI::IsMember({"mermaid", "dot"}, CLI::ignore_case));

  std::string type;
  bool markdown = false;
  CLI::App* const stages =
      app.add_subcommand("stages", "List the sources and stages, or describe one");
  CLI::Option* const one_type =
      stages->add_option("TYPE", type, "A source or stage")->type_name("");
  stages->add_flag("--markdown", markdown, "Print the whole reference page")->excludes(one_type);

  app.add_subcommand("schema", "Print the JSON Schema for configs");

  try {
    app.parse(arguments_for_cli11(argc, argv));
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return ExitCode::ok;
  } catch (const CLI::ParseError& error) {
    throw UsageError(explain(app, error));
  }
  if (*run) return run_command(request, json, stats);
  if (*merge) return merge_command(shards, request.overrides, json);
  if (*bench) return bench::bench_command(request, wishes);
  if (*check) return check_command(request);
  if (*graph) return graph_command(request, format == "dot");
  if (*stages) return stages_command(type, markdown);
  return schema_command();
}

/// Some libraries cannot pass a failed allocation on. The run then ends as if it were killed.
void end_without_unwinding() {
  static const std::terminate_handler usual = std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
    } catch (const std::bad_alloc&) {
      static_cast<void>(std::fputs(
          "out of memory, with no way to clean up; a lower --memory or fewer --threads take less\n",
          stderr));
      std::_Exit(static_cast<int>(ExitCode::failed));
    } catch (...) {  // NOLINT(bugprone-empty-catch): the usual handler describes it.
    }
    usual();
  });
}

int exit_code(int argc, char** argv) {
  end_without_unwinding();
  ExitCode code = ExitCode::failed;
  try {
    return static_cast<int>(dispatch(argc, argv));
  } catch (const UsageError& error) {
    for (const std::string& problem : error.problems()) say(problem);
    code = ExitCode::wrong_call;
  } catch (const Interrupted&) {
    say("interrupted; there is no result");
    return end_by_signal();
  } catch (const std::bad_alloc&) {
    say("out of memory; a lower --memory or fewer --threads take less");
  } catch (const std::exception& error) {
    say(error.what());
  }
  return static_cast<int>(code);
}

}  // namespace
}  // namespace headrace::cli

int main(int argc, char** argv) {
  headrace::cli::prepare_environment();
  return headrace::cli::exit_code(argc, argv);
}
