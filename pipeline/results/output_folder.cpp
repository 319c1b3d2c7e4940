#include "pipeline/results/output_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <memory>
#include <nlohmann/json.hpp>

#include "pipeline/error.hpp"
#include "pipeline/results/escape.hpp"
#include "pipeline/results/json.hpp"
#include "pipeline/results/table_file.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr const char* result_name = "result.json";
constexpr const char* manifest_name = ".headrace-outputs.json";
constexpr const char* aside_name = ".headrace-unfinished";
constexpr int manifest_format = 1;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool stays_inside(const fs::path& name) {
  return name.has_filename() && name.is_relative() && std::ranges::count(name, "..") == 0;
}

}  // namespace

OutputFolder::OutputFolder(const Config& config, const FileIds& files_read)
    : config_(&config), folder_(config.run.out.value_or(".")), aside_(folder_ / aside_name) {
  planned_.insert(result_name);
  for (const StageConfig& stage : config.stages) {
    for (const TableField& table : stage.type->declaration.tables) {
      planned_.insert(table_name(stage.name, table.name));
    }
  }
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
  refuse_collisions(files_read);
  fs::remove_all(aside_);  // What a killed run left.
  fs::create_directory(aside_);
}

void OutputFolder::read_manifest() {
  const fs::path path = folder_ / manifest_name;
  if (!is_there(path)) return;
  std::string owner;
  try {
    const nlohmann::json manifest = nlohmann::json::parse(std::ifstream(path));
    if (manifest.at("format") == manifest_format) {
      owner = manifest.at("config");
      earlier_ = manifest.at("files").get<Names>();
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
  Names touched = planned_;
  touched.insert(earlier_.begin(), earlier_.end());
  std::vector<std::string> problems;
  for (const std::string& name : touched) {
    const fs::path path = folder_ / name;
    const std::optional<FileId> id = file_id(path);
    const bool parent_blocks =
        is_there(path.parent_path()) && !fs::is_directory(path.parent_path());
    if (id && files_read.contains(*id)) {
      problems.push_back(fmt::format("the run would replace {}, which it reads; give another --out",
                                     path.string()));
    } else if (parent_blocks || fs::is_directory(path) ||
               (is_there(path) && !earlier_.contains(name))) {
      problems.push_back(fmt::format(
          "{} is in the way, and no run of Headrace wrote it; move it, or give another --out",
          (parent_blocks ? path.parent_path() : path).string()));
    }
  }
  if (!problems.empty()) throw UsageError(problems);
}

void OutputFolder::clean_up() {
  std::error_code ignored;
  if (locked_) fs::remove_all(aside_, ignored);
  for (const fs::path& folder : made_) rmdir(folder.c_str());  // Only if nothing was published.
}

void OutputFolder::publish(const Result& result) {
  Names tables;
  for (const StageResult& stage : result.stages) {
    for (const Table& table : stage.tables) {
      const std::string& name = *tables.insert(table_name(stage.name, table.name())).first;
      write_aside(name, [&](TextSink& out) { write_table(table, config_->run.tables, out); });
    }
  }
  write_aside(result_name, [&](TextSink& out) { write_json(result, out); });

  // At every moment from here, the manifest covers all the outputs in the folder, and a result.json
  // stands only beside its own tables.
  Names published = tables;
  published.insert(result_name);
  Names old_and_new = published;
  old_and_new.insert(earlier_.begin(), earlier_.end());
  write_manifest(old_and_new);
  fs::remove(folder_ / result_name);
  for (const std::string& name : tables) move_in(name);
  for (const std::string& name : earlier_) {
    if (published.contains(name)) continue;
    fs::remove(folder_ / name);
    rmdir((folder_ / name).parent_path().c_str());
  }
  move_in(result_name);
  if (old_and_new != published) write_manifest(published);
  fsync(lock_.get());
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

void OutputFolder::write_manifest(const Names& names) const {
  const Value manifest = Value::Map{
      {"format", manifest_format}, {"config", config_->name}, {"files", Value::list_of(names)}};
  write_aside(manifest_name, [&](TextSink& out) { out << to_json(manifest) << "\n"; });
  move_in(manifest_name);
}

}  // namespace headrace
