#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "pipeline/config/config.hpp"
#include "pipeline/inputs/paths.hpp"
#include "pipeline/io/descriptor.hpp"
#include "pipeline/result.hpp"
#include "pipeline/results/text_sink.hpp"

namespace headrace {

/// The folder of `--out`, held by one run at a time. A hidden manifest in it says which files are
/// Headrace's, so that a run replaces those and no others.
class OutputFolder {
 public:
  /// Makes the folder if need be. Throws UsageError if the run could not publish there.
  OutputFolder(const Config& config, const FileIds& files_read);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  /// Writes every file aside, and only then moves them in, result.json last. If writing fails, the
  /// earlier run's outputs are as they were.
  void publish(const Result& result);

 private:
  using Names = std::set<std::string>;

  void claim(const FileIds& files_read);
  void read_manifest();
  void refuse_collisions(const FileIds& files_read) const;
  void clean_up();

  [[nodiscard]] std::string table_name(const std::string& stage, const std::string& table) const;
  void write_aside(const std::string& name, const std::function<void(TextSink&)>& write) const;
  void move_in(const std::string& name) const;
  void write_manifest(const Names& names) const;

  const Config* config_;
  std::filesystem::path folder_;
  std::filesystem::path aside_;
  /// The folders that this run made, the innermost first.
  std::vector<std::filesystem::path> made_;
  Descriptor lock_;
  bool locked_ = false;
  Names planned_;
  Names earlier_;
};

}  // namespace headrace
