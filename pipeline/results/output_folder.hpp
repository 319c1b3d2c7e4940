#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "pipeline/config/config.hpp"
#include "pipeline/inputs/paths.hpp"
#include "pipeline/io/descriptor.hpp"
#include "pipeline/result.hpp"
#include "pipeline/results/mirror.hpp"
#include "pipeline/results/text_sink.hpp"

namespace headrace {

/// The folder of `--out`, held by one run at a time. A hidden manifest in it says which files are
/// Headrace's, so that a run replaces those and no others.
class OutputFolder {
 public:
  /// Makes the folder if need be. Throws UsageError if the run could not publish there. A run that
  /// is `resuming` takes over the files that the earlier one left unfinished.
  OutputFolder(const Config& config, const Inputs& inputs, const FileIds& files_read,
               bool resuming);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  /// Only if a stage declares files for each input.
  void discard(const std::string& name) const { std::filesystem::remove(aside_ / name); }
  /// Whether the path is one of its own files, or lies in a stage's folder.
  [[nodiscard]] bool may_publish(const std::filesystem::path& path) const;
  [[nodiscard]] bool has_earlier_outputs() const { return !earlier_.empty(); }
  [[nodiscard]] const Mirror& mirror() const {
    if (!mirror_) throw std::logic_error("it declares no file for each input");
    return *mirror_;
  }
  /// Writes a part of a stage's file aside. Thread-safe.
  void write(const std::string& name, Bytes bytes, std::uint64_t offset) const;
  /// A saved state counts on what has been written aside, so that stays if the run does not end.
  void keep_unfinished() { keeps_unfinished_ = true; }

  /// Writes every file aside, and only then moves them in, result.json last. If writing fails, the
  /// earlier run's outputs are as they were.
  /// Returns how many of those it removed without writing them anew.
  std::size_t publish(const Result& result);

 private:
  using Names = std::set<std::string>;

  void claim(const FileIds& files_read);
  void plan();
  /// For outputs that have their inputs' own names.
  void plan_copies(const std::string& stage);
  void refuse_blocked_mirrors(const std::string& stage) const;
  void read_manifest();
  void refuse_collisions(const FileIds& files_read) const;
  /// Why `name` cannot be written, or "".
  [[nodiscard]] std::string obstacle_to(const std::string& name) const;
  [[nodiscard]] Names sync_stage_files() const;
  void remove_output(const std::string& name) const;
  void clean_up();

  [[nodiscard]] std::string table_name(const std::string& stage, const std::string& table) const;
  void write_aside(const std::string& name, const std::function<void(TextSink&)>& write) const;
  void move_in(const std::string& name) const;
  void write_manifest(const Names& names, const Names& more = {}) const;

  const Config* config_;
  std::filesystem::path folder_;
  std::filesystem::path aside_;
  /// The folders that this run made, the innermost first.
  std::vector<std::filesystem::path> made_;
  Descriptor lock_;
  bool locked_ = false;
  bool keeps_unfinished_;
  std::unique_ptr<Mirror> mirror_;
  Names planned_;
  Names earlier_;
};

}  // namespace headrace
