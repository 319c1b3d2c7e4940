#include "pipeline/config/config.hpp"

#include "headrace/help.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "headrace/error.hpp"
#include "pipeline/config/option_value.hpp"
#include "pipeline/config/plugins.hpp"

namespace headrace {
namespace {

/// Such a column is often a misspelt key, which would then be written as it was.
bool is_lost_on_writing(const Config& config, const std::string& name, std::size_t slot,
                        const std::vector<ColumnRead>& made_of) {
  const auto writes = [](const StageConfig& stage) { return stage.type->declaration.must_write; };
  const auto is_itself = [&name](const ColumnRead& read) { return read.column.name == name; };
  return !config.columns[slot].is_named && config.source->declaration.has_keys &&
         std::ranges::any_of(config.stages, writes) && std::ranges::none_of(made_of, is_itself);
}

/// The names of such columns, among those that the config gives a stage.
std::vector<std::string> lost_on_writing(const Config& config, const StageConfig& stage) {
  const StageColumns& own = stage.columns;
  std::vector<std::string> names;
  for (const BoundExpression& each : own.expressions) {
    if (each.slot && is_lost_on_writing(config, each.name, *each.slot, each.reads))
      names.push_back(each.name);
  }
  for (std::size_t i = 0; i < own.declared.size() && stage.type->gathers; ++i) {
    const std::string& name = own.declared[i].name;
    if (!ColumnField::is_hidden(name) &&
        is_lost_on_writing(config, name, own.added[own.first_declared + i], own.reads))
      names.push_back(name);
  }
  return names;
}

std::vector<std::string> paths_in(const Option& option, const Value& value) {
  std::vector<std::string> paths;
  if (option.type == OptionType::paths && !value.is_null()) {
    for (const Value& path : value.as<Value::List>()) paths.push_back(path.as<std::string>());
  }
  if (!value.is<std::string>()) return paths;
  const auto& text = value.as<std::string>();
  if (option.type == OptionType::code && CodeName::of(text).is_in_a_file())
    paths.push_back(CodeName::of(text).file);
  const bool is_path = option.type == OptionType::path ||
                       option.type == OptionType::path_or_number ||
                       option.type == OptionType::path_or_texts;
  if (is_path && std::ranges::count(option.choices, text) == 0) paths.push_back(text);
  return paths;
}

}  // namespace

Boundary StageConfig::boundary() const {
  const Declaration& declaration = type->declaration;
  if (declaration.boundary_for != nullptr) return declaration.boundary_for(options);
  return kind == Kind::documents && std::ranges::count(declaration.accepts, kind) > 0
             ? Boundary::document
             : Boundary::byte;
}

// A pass has one source. So the stages with equally many decisions above them share a pass only if
// their records come from the same list, or all from the inputs.
void Config::number_passes() {
  using Round = std::pair<std::size_t, std::optional<std::size_t>>;
  std::vector<Round> later(stages.size());
  const auto first = [&later](const StageConfig& stage) {
    return stage.input ? later[*stage.input] : Round();
  };
  std::set<Round> all{Round()};
  for (const std::size_t index : order) {
    auto& [decisions, list] = later[index] = first(stages[index]);
    decisions += stages[index].decides() ? 1 : 0;
    if (stages[index].lists_records()) list = index;
    all.insert(later[index]);
  }
  for (const std::size_t index : order) {
    stages[index].pass = std::distance(all.begin(), all.find(first(stages[index])));
    stages[index].later_pass = std::distance(all.begin(), all.find(later[index]));
  }
}

std::size_t Config::passes() const {
  return 1 + std::ranges::max(stages, {}, &StageConfig::later_pass).later_pass;
}

bool Config::takes_batches() const {
  return std::ranges::any_of(stages, [](const StageConfig& stage) { return stage.type->gathers; });
}

Boundary Config::boundary() const {
  Boundary strictest = Boundary::byte;
  for (const StageConfig& stage : stages) strictest = std::max(strictest, stage.boundary());
  return strictest;
}

std::vector<std::string> Config::warnings() const {
  std::vector<std::string> all;
  for (const StageConfig& stage : stages) {
    const auto warn = stage.type->declaration.warn;
    const std::string warning = warn != nullptr ? warn(stage.options) : "";
    if (!warning.empty()) all.push_back("stage \"" + stage.name + "\" " + warning);
    for (const std::string& column : lost_on_writing(*this, stage)) {
      all.push_back(
          "stage \"" + stage.name + "\" computes " + in_quotes(column) +
          R"(, which no stage reads; "write" saves it only in records that have such a key, unless its "columns" name it)");
    }
  }
  std::ranges::transform(plugins_left_out, std::back_inserter(all), why_left_out);
  if (run.checkpoint_seconds && !run.out)
    all.emplace_back("the run saves no checkpoints, since it has no --out");
  return all;
}

std::string Config::input_of(const StageConfig& stage) const {
  if (!stage.input) return "source";
  return stages[*stage.input].name + (stage.reads_dropped ? ".dropped" : "");
}

std::vector<OptionPath> Config::option_paths() const {
  std::vector<OptionPath> paths;
  for (const StageConfig& stage : stages) {
    for (const BoundExpression& expression : stage.columns.expressions) {
      for (const std::string& path : expression.checked.files)
        paths.push_back(
            {"stages." + stage.name + '.' + expression.option->name, path, expression.option});
    }
    for (const Option& option : stage.type->declaration.options) {
      for (std::string& path : paths_in(option, stage.options[option.name]))
        paths.push_back({"stages." + stage.name + '.' + option.name, std::move(path), &option});
    }
  }
  return paths;
}

FileIds Config::files_named() const {
  FileIds ids;
  const auto add = [&ids](const std::string& path) {
    if (const std::optional<FileId> id = file_id(path)) ids.insert(*id);
  };
  add(file);
  for (const auto& [key, path, option] : option_paths()) {
    add(path);
    std::error_code is_no_folder;
    for (const auto& entry : std::filesystem::directory_iterator(path, is_no_folder))
      add(entry.path());
  }
  return ids;
}

void RunOptions::require_temp() const {
  if (std::error_code missing;
      temp && temp != out && !std::filesystem::is_directory(*temp, missing))
    throw UsageError(*temp + " is not a folder; make it, or give another --temp");
}

}  // namespace headrace
