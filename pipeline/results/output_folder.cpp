#include "pipeline/results/output_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <fstream>
#include <memory>
#include <nlohmann/json.hpp>

#include "pipeline/error.hpp"
#include "pipeline/io/spill_file.hpp"
#include "pipeline/page/page.hpp"
#include "pipeline/results/escape.hpp"
#include "pipeline/results/json.hpp"
#include "pipeline/results/table_file.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr const char* result_name = "result.json";
constexpr const char* page_name = "report.html";
constexpr const char* manifest_name = ".headrace-outputs.json";
constexpr const char* aside_name = ".headrace-unfinished";
constexpr int manifest_format = 1;
constexpr std::size_t most_problems = 10;
/// With more files than this, syncing their whole file system once takes less time.
constexpr std::size_t most_synced_singly = 64;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool stays_inside(const fs::path& name) {
  return name.has_filename() && name.is_relative() && std::ranges::count(name, "..") == 0;
}

bool writes_for_each_input(const StageConfig& stage) {
  return std::ranges::any_of(stage.type->declaration.files,
                             [](const Field& file) { return file.name.starts_with('*'); });
}

/// The files at any depth, as paths below `folder`.
std::set<std::string> files_below(const fs::path& folder) {
  std::set<std::string> names;
  if (!fs::is_directory(folder)) return names;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (!entry.is_directory())
      names.insert(entry.path().native().substr(folder.native().size() + 1));
  }
  return names;
}

}  // namespace

OutputFolder::OutputFolder(const Config& config, const Inputs& inputs, const FileIds& files_read,
                           bool resuming)
    : config_(&config),
      folder_(config.run.out.value_or(".")),
      aside_(folder_ / aside_name),
      keeps_unfinished_(resuming) {
  if (std::ranges::any_of(config.stages, writes_for_each_input))
    mirror_ = std::make_unique<Mirror>(inputs);
  try {
    claim(files_read);
  } catch (const fs::filesystem_error& error) {
    clean_up();
    const std::string message =
        fmt::format("cannot write to the folder {}: {}", folder_.string(), error.code().message());
    if (error.code() == std::errc::no_space_on_device) throw std::runtime_error(message);
    throw UsageError(message);
  } catch (...) {
    clean_up();
    throw;
  }
}

OutputFolder::~OutputFolder() { clean_up(); }

void OutputFolder::claim(const FileIds& files_read) {
  for (fs::path path = folder_; !path.empty() && !is_there(path); path = path.parent_path()) {
    made_.push_back(path);
  }
  fs::create_directories(folder_);
  lock_ = Descriptor(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    made_.clear();
    throw UsageError(fmt::format("another run is writing to {}; wait for it, or give another --out",
                                 folder_.string()));
  }
  locked_ = true;
  read_manifest();
  plan();
  refuse_collisions(files_read);
  if (!keeps_unfinished_) fs::remove_all(aside_);  // What a killed run left.
  fs::create_directory(aside_);
}

// The names of a stage's own files are not known yet, so it plans any that could be one of them.
void OutputFolder::plan() {
  planned_ = {result_name, page_name};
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
  constexpr std::size_t longest_name = NAME_MAX - 4;  // An ending may be added.
  const bool may_be_blocked = is_there(folder_ / stage);
  for (InputId input = 0; input < mirror_->size(); ++input) {
    const fs::path name = fs::path(stage) / mirror_->of(input);
    if (name.filename().native().size() > longest_name) {
      throw UsageError(
          fmt::format("{} is too long a name for an output; rename that input, or exclude it",
                      (folder_ / name).string()));
    }
    const std::string obstacle = may_be_blocked ? obstacle_to(name / aside_name) : "";
    if (!obstacle.empty()) throw UsageError(obstacle);
  }
}

void OutputFolder::read_manifest() {
  const fs::path path = folder_ / manifest_name;
  if (!is_there(path)) return;
  std::string owner;
  try {
    const nlohmann::json manifest = nlohmann::json::parse(std::ifstream(path));
    if (manifest.at("format") == manifest_format) {
      owner = manifest.at("config");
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
  if (owner != as_text(config_->name) && !earlier_.empty() && !config_->run.overwrite) {
    throw UsageError(fmt::format(
        "{} holds the outputs of the config \"{}\"; give another --out, or --overwrite to replace "
        "them",
        folder_.string(), owner));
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

bool OutputFolder::may_publish(const fs::path& path) const {
  const fs::path below =
      fs::weakly_canonical(fs::absolute(path)).lexically_relative(fs::canonical(folder_));
  const std::string first = below.empty() ? "" : below.begin()->string();
  return planned_.contains(first) || first.starts_with(".headrace-") ||
         std::ranges::count(config_->stages, first, &StageConfig::name) > 0;
}

void OutputFolder::clean_up() {
  std::error_code ignored;
  if (locked_ && !keeps_unfinished_) fs::remove_all(aside_, ignored);
  for (const fs::path& folder : made_) rmdir(folder.c_str());  // Only if nothing was published.
}

void OutputFolder::write(const std::string& name, Bytes bytes, std::uint64_t offset) const {
  const fs::path path = aside_ / name;
  std::error_code seen_again_by_open;
  fs::create_directories(path.parent_path(), seen_again_by_open);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!file || !write_at(file.get(), bytes, offset)) TextSink(nullptr, folder_ / name).fail();
}

OutputFolder::Names OutputFolder::sync_stage_files() const {
  Names names = files_below(aside_);
  if (names.size() > most_synced_singly) {
    if (syncfs(lock_.get()) != 0) TextSink(nullptr, folder_).fail();
    return names;
  }
  for (const std::string& name : names) {
    const Descriptor file(open((aside_ / name).c_str(), O_WRONLY | O_CLOEXEC));
    if (fsync(file.get()) != 0) TextSink(nullptr, folder_ / name).fail();
  }
  return names;
}

std::size_t OutputFolder::publish(const Result& result) {
  Names published = sync_stage_files();
  for (const StageResult& stage : result.stages) {
    for (const Table& table : stage.tables) {
      const std::string& name = *published.insert(table_name(stage.name, table.name())).first;
      write_aside(name, [&](TextSink& out) { write_table(table, config_->run.tables, out); });
    }
  }
  write_aside(page_name,
              [&](TextSink& out) { write_page(*config_, result, {aside_, published}, out); });
  published.insert(page_name);
  write_aside(result_name, [&](TextSink& out) { write_json(result, out); });
  published.insert(result_name);
  for (const std::string& name : published) {
    if (const std::string obstacle = obstacle_to(name); !obstacle.empty()) {
      throw std::runtime_error(obstacle);
    }
  }

  // At every moment from here, the manifest covers all the outputs in the folder, and a result.json
  // stands only beside its own tables.
  std::erase_if(earlier_,
                [&published](const std::string& name) { return published.contains(name); });
  write_manifest(published, earlier_);
  fs::remove(folder_ / result_name);
  for (const std::string& name : earlier_) remove_output(name);
  for (const std::string& name : published) {
    if (name != result_name) move_in(name);
  }
  move_in(result_name);
  if (!earlier_.empty()) write_manifest(published);
  fsync(lock_.get());
  keeps_unfinished_ = false;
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

void OutputFolder::write_aside(const std::string& name,
                               const std::function<void(TextSink&)>& write) const {
  std::error_code no_folder;
  fs::create_directories((aside_ / name).parent_path(), no_folder);
  const std::string shown_as = folder_ / name;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      std::fopen((aside_ / name).c_str(), "we"), std::fclose);
  TextSink out(file.get(), shown_as);
  if (no_folder) errno = no_folder.value();
  if (!file) out.fail();
  write(out);
  out.flush();
  if (fsync(fileno(file.get())) != 0) out.fail();
}

void OutputFolder::move_in(const std::string& name) const {
  fs::create_directories((folder_ / name).parent_path());
  fs::rename(aside_ / name, folder_ / name);
}

void OutputFolder::write_manifest(const Names& names, const Names& more) const {
  write_aside(manifest_name, [&](TextSink& out) {
    out << fmt::format(R"({{"format":{},"config":{},"files":[)", manifest_format,
                       to_json(config_->name));
    const char* separator = "";
    for (const Names* const some : {&names, &more}) {
      for (const std::string& name : *some) out << std::exchange(separator, ",") << to_json(name);
    }
    out << "]}\n";
  });
  move_in(manifest_name);
}

}  // namespace headrace
