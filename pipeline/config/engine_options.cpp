#include "pipeline/config/engine_options.hpp"

#include <algorithm>

#include "pipeline/config/words.hpp"

namespace headrace {

const std::vector<Option>& run_options() {
  static const std::vector<Option> options{
      {.name = "device",
       .type = OptionType::choice,
       .description = "Where the stages run. `auto` takes the CPU.",
       .fallback = "auto",
       .choices = {"auto", "cpu", "cuda"}},
      {.name = "threads",
       .type = OptionType::integer,
       .description = "Worker threads. By default, the cores that this process may use.",
       .min = 1,
       .max = 256},
      {.name = "memory",
       .type = OptionType::size,
       .description = "The budget for host memory. By default, half of the machine's or its "
                      "cgroup's.",
       .min = 1},
      {.name = "chunk_size",
       .type = OptionType::size,
       .description = "How much a stage sees at a time. By default, chosen for the job.",
       .min = 1,
       .max = std::int64_t{1} << 30},
      {.name = "on_error",
       .type = OptionType::choice,
       .description = "What to do about an input that cannot be read.",
       .fallback = "skip",
       .choices = {"skip", "stop"}},
      {.name = "limit",
       .type = OptionType::integer,
       .description = "Read only the first so many inputs, and mark the result as limited.",
       .min = 1},
      {.name = "out",
       .type = OptionType::path,
       .description = "The folder for result.json, and for the stages' tables and files. A config "
                      "with a `write` stage has out/CONFIG_NAME by default."},
      {.name = "temp",
       .type = OptionType::path,
       .description = "The folder for temporary files, such as counts that outgrow the budget. By "
                      "default `out`, or else `TMPDIR`."},
      {.name = "tables",
       .type = OptionType::choice,
       .description = "The format of the tables in that folder.",
       .fallback = "csv",
       .choices = {"csv", "jsonl"}},
      {.name = "overwrite",
       .type = OptionType::boolean,
       .description = "Replace the outputs of a config of another name.",
       .fallback = false},
  };
  return options;
}

const std::vector<Option>& source_options() {
  static const std::vector<Option> options{
      {.name = "paths",
       .type = OptionType::texts,
       .description = "Files, folders, globs, `-` for standard input, or `@LIST` for a file with "
                      "one path a line.",
       .fallback = Value::List{}},
      {.name = "include",
       .type = OptionType::texts,
       .description = "From folders and globs, take only the files that match one of these.",
       .fallback = Value::List{}},
      {.name = "exclude",
       .type = OptionType::texts,
       .description = "From folders and globs, leave out what matches one of these.",
       .fallback = Value::List{}},
  };
  return options;
}

const std::vector<Option>& stage_options() {
  static const std::vector<Option> options{
      {.name = "input",
       .type = OptionType::text,
       .description = "The transform to read, or `source`. By default, the nearest transform "
                      "above, or the source if there is none."},
  };
  return options;
}

std::string home_of_option(std::string_view name) {
  const auto has_name = [name](const Option& option) { return same_word(option.name, name); };
  if (std::ranges::any_of(run_options(), has_name)) return "run";
  return std::ranges::any_of(source_options(), has_name) ? "source" : "";
}

std::vector<Option> all_options(const std::vector<Option>& common, const Declaration& declaration) {
  std::vector<Option> options = common;
  options.insert(options.end(), declaration.options.begin(), declaration.options.end());
  return options;
}

}  // namespace headrace
