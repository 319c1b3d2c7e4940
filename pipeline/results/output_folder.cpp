#include "pipeline/results/output_folder.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <climits>
#include <fstream>
#include <memory>
#include <nlohmann/json.hpp>

#include "headrace/error.hpp"
#include "pipeline/io/checksum.hpp"
#include "pipeline/page/page.hpp"
#include "pipeline/results/escape.hpp"
#include "pipeline/results/json.hpp"
#include "pipeline/results/table_file.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr const char* page_name = "report.html";
constexpr const char* manifest_name = ".headrace-outputs.json";
constexpr int manifest_format = 1;
constexpr std::size_t most_problems = 10;

bool writes_for_each_input(const StageConfig& stage) {
  return std::ranges::any_of(stage.type->declaration.files,
                             [](const Field& file) { return file.name.starts_with('*'); });
}

}  // namespace

OutputFolder::OutputFolder(const Config& config, const Inputs& inputs, const FileIds& files_read,
                           const fs::path& working_folder)
    : config_(&config),
      folder_(config.run.out.value_or(".")),
      mirror_(std::ranges::any_of(config.stages, writes_for_each_input)
                  ? std::make_unique<Mirror>(inputs, working_folder)
                  : nullptr),
      lock_(folder_),
      files_(folder_) {
  if (files_.has_checkpoint() && !config.run.resume && !config.run.overwrite) {
    throw UsageError(
        fmt::format("{} holds the checkpoint of an unfinished run; give --resume to go on with "
                    "that, or --overwrite to drop it",
                    folder_.string()));
  }
  read_manifest();
  plan();
  refuse_collisions(files_read);
}

// The names of a stage's own files are not known yet, so it plans any that could be one of them.
void OutputFolder::plan() {
  planned_ = config_->run.shard ? Names{result_name, shard_name, UnfinishedFiles::spill_name}
                                : Names{result_name, page_name};
  for (const StageConfig& stage : config_->stages) {
    const Declaration& declaration = stage.type->declaration;
    for (const TableField& table : declaration.tables) {
      planned_.insert(table_name(stage.name, table.name));
    }
    if (writes_for_each_input(stage) && stage.kind != Kind::rows && config_->inputs.repeat > 1) {
      throw UsageError(fmt::format(
          R"(stage "{}" makes files for each input, which would share names under "repeat"; leave out one of them)",
          stage.name));
    }
    if (writes_for_each_input(stage)) refuse_blocked_mirrors(stage.name);
    if (stage.kind == Kind::documents && writes_for_each_input(stage)) plan_copies(stage.name);
    if (declaration.files.empty()) continue;
    for (const std::string& name : files_below(folder_ / stage.name)) {
      const auto matches = [&name](const Field& file) {
        return file.name != "*" && fnmatch(file.name.c_str(), name.c_str(), 0) == 0;
      };
      if (!earlier_.contains(stage.name + '/' + name) &&
          std::ranges::any_of(declaration.files, matches))
        planned_.insert(stage.name + '/' + name);
    }
  }
}

void OutputFolder::plan_copies(const std::string& stage) {
  if (!is_there(folder_ / stage)) return;
  for (InputId input = 0; input < mirror_->size(); ++input) {
    std::string name = stage + '/' + mirror_->of(input);
    if (is_there(folder_ / name)) planned_.insert(std::move(name));
  }
}

void OutputFolder::refuse_blocked_mirrors(const std::string& stage) const {
  constexpr std::size_t longest_file_name = NAME_MAX - 4;  // An ending may be added.
  const bool may_be_blocked = is_there(folder_ / stage);
  for (InputId input = 0; input < mirror_->size(); ++input) {
    const fs::path name = fs::path(stage) / mirror_->of(input);
    if (name.filename().native().size() > longest_file_name) {
      throw UsageError(
          fmt::format("{} is too long a name for an output; rename that input, or exclude it",
                      (folder_ / name).string()));
    }
    const std::string obstacle =
        may_be_blocked ? obstacle_to(name / UnfinishedFiles::folder_name) : "";
    if (!obstacle.empty()) throw UsageError(obstacle);
  }
}

void OutputFolder::read_manifest() {
  const fs::path path = folder_ / manifest_name;
  if (!is_there(path)) return;
  std::string owner;
  std::string owners_shard;
  try {
    const nlohmann::json manifest = nlohmann::json::parse(std::ifstream(path));
    if (manifest.at("format") == manifest_format) {
      owner = manifest.at("config");
      owners_shard = manifest.value("shard", "");
      for (const nlohmann::json& name : manifest.at("files"))
        earlier_.insert(from_text(name.get<std::string>()));
    }
  } catch (const nlohmann::json::exception&) {
    owner.clear();
  }
  if (owner.empty() || !std::ranges::all_of(earlier_, stays_inside)) {
    throw UsageError(fmt::format(
        "{} is damaged, or from a later Headrace; empty the folder, or give another --out",
        path.string()));
  }
  std::erase_if(earlier_, [this](const std::string& name) { return !is_there(folder_ / name); });
  // The run that saved a checkpoint has already been allowed here.
  const bool may_replace = (owner == as_text(config_->name) && owners_shard == shard()) ||
                           config_->run.overwrite || files_.has_checkpoint();
  if (!earlier_.empty() && !may_replace) {
    throw UsageError(fmt::format(
        "{} holds the outputs of {}the config \"{}\"; give another --out, or --overwrite to "
        "replace them",
        folder_.string(), owners_shard.empty() ? "" : "shard " + owners_shard + " of ", owner));
  }
}

void OutputFolder::refuse_collisions(const FileIds& files_read) const {
  std::vector<std::string_view> touched;
  std::ranges::set_union(planned_, earlier_, std::back_inserter(touched));
  std::vector<std::string> problems;
  for (const std::string_view name : touched) {
    const std::optional<FileId> id = file_id(folder_ / name);
    if (id && files_read.contains(*id)) {
      problems.push_back(fmt::format("the run would replace {}, which it reads; give another --out",
                                     (folder_ / name).string()));
    } else if (std::string obstacle = obstacle_to(std::string(name)); !obstacle.empty()) {
      problems.push_back(std::move(obstacle));
    }
    if (problems.size() == most_problems) break;
  }
  if (!problems.empty()) throw UsageError(problems);
}

std::string OutputFolder::obstacle_to(const std::string& name) const {
  fs::path there = name;
  while (!there.empty() && !is_there(folder_ / there)) there = there.parent_path();
  const bool is_free = fs::is_directory(folder_ / there) ? there != name : earlier_.contains(there);
  const auto device_of = [](const fs::path& path) {
    return file_id(path).value_or(FileId{}).device;
  };
  if (is_free && device_of(fs::is_directory(folder_ / there)
                               ? folder_ / there
                               : (folder_ / there).parent_path()) != device_of(folder_)) {
    return fmt::format(
        "{} is on another file system than {}, so files cannot be moved in; give that one as --out",
        (folder_ / there).string(), folder_.string());
  }
  if (is_free) return "";
  return fmt::format(
      "{} is in the way, and no run of Headrace wrote it; move it, or give another --out",
      (folder_ / there).string());
}

std::uint64_t OutputFolder::mark_of_names() const {
  Checksum sum;
  for (InputId input = 0; mirror_ && input < mirror_->size(); ++input)
    sum.add(bytes_of(mirror_->of(input) + '\n'));
  return sum.value();
}

bool OutputFolder::may_publish(const fs::path& path) const {
  const fs::path below =
      fs::weakly_canonical(fs::absolute(path)).lexically_relative(fs::canonical(folder_));
  const std::string first = below.empty() ? "" : below.begin()->string();
  return planned_.contains(first) || first.starts_with(".headrace-") ||
         std::ranges::count(config_->stages, first, &StageConfig::name) > 0;
}

std::size_t OutputFolder::publish(const Outcome& result, const UnfinishedFiles::Writing& outcome) {
  for (const StageOutcome& stage : result.stages) {
    for (const Table& table : stage.tables) {
      files_.write_whole(table_name(stage.name, table.name()),
                         [&](TextSink& out) { write_table(table, config_->run.tables, out); });
    }
  }
  if (!result.shard)
    files_.write_whole(page_name,
                       [&](TextSink& out) { write_page(*config_, result, files_, out); });
  files_.write_whole(result_name, [&](TextSink& out) { write_json(result, out); });
  for (const auto& [name, size] : files_.sizes()) {
    if (const std::string obstacle = obstacle_to(name); !obstacle.empty())
      throw std::runtime_error(obstacle);
  }

  Unsynced unsynced = files_.take_unsynced();
  if (outcome) {
    files_.write_own(UnfinishedFiles::next_state_name, outcome);
    unsynced.add(UnfinishedFiles::next_state_name);
  }
  unsynced.sync(files_.folder());
  if (files_.has_checkpoint()) files_.commit_next_state();
  return move_in();
}

// At every moment, the manifest covers all the outputs in the folder, and a result.json stands only
// beside its own tables.
std::size_t OutputFolder::move_in() {
  const fs::path& aside = files_.folder();
  std::erase_if(earlier_,
                [this](const std::string& name) { return files_.sizes().contains(name); });
  write_manifest(earlier_);
  fs::remove(folder_ / outcome_name);
  if (is_there(aside / result_name)) fs::remove(folder_ / result_name);
  sync_path(folder_);
  for (const std::string& name : earlier_) remove_output(name);

  Unsynced folders;
  const auto move = [&](const std::string& name) {
    if (is_there(aside / name) || !is_there(folder_ / name))
      move_file(aside / name, folder_ / name);
    folders.add(fs::path(name).parent_path());
  };
  for (const auto& [name, size] : files_.sizes()) {
    if (name != result_name) move(name);
  }
  folders.sync(folder_);
  move(result_name);
  if (!earlier_.empty()) write_manifest({});
  const fs::path outcome = aside / (files_.has_checkpoint() ? UnfinishedFiles::checkpoint_name
                                                            : UnfinishedFiles::next_state_name);
  if (is_there(outcome)) move_file(outcome, folder_ / outcome_name);
  sync_path(folder_);
  return earlier_.size();
}

void OutputFolder::remove_output(const std::string& name) const {
  fs::remove(folder_ / name);
  fs::path folder = fs::path(name).parent_path();
  while (!folder.empty() && rmdir((folder_ / folder).c_str()) == 0) folder = folder.parent_path();
}

std::string OutputFolder::table_name(const std::string& stage, const std::string& table) const {
  return stage + '/' + table + extension_of(config_->run.tables);
}

std::string OutputFolder::shard() const {
  return config_->run.shard ? config_->run.shard->described() : "";
}

void OutputFolder::write_manifest(const Names& more) const {
  files_.write_own(manifest_name, [&](TextSink& out) {
    out << fmt::format(R"({{"format":{},"config":{},"shard":"{}","files":[)", manifest_format,
                       to_json(config_->name), shard());
    const char* separator = "";
    for (const auto& [name, size] : files_.sizes())
      out << std::exchange(separator, ",") << to_json(name);
    for (const std::string& name : more) out << "," << to_json(name);
    out << "]}\n";
  });
  sync_path(files_.folder() / manifest_name);
  move_file(files_.folder() / manifest_name, folder_ / manifest_name);
}

}  // namespace headrace
