#pragma once

#include <optional>
#include <random>
#include <stdexcept>

#include "conformance/folder.hpp"
#include "conformance/running.hpp"
#include "headrace/conformance.hpp"

namespace headrace::conformance {

/// The check does not apply to the stage, for this reason.
class Skipped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws `otherwise` unless it `holds`.
void require(bool holds, const std::string& otherwise);

/// A stage with its samples, in a folder of its own, for one check. Whatever is wrong, it throws.
class Trial {
 public:
  explicit Trial(const Subject& of);

  void use_samples(const std::vector<std::string>& contents);
  void use_more_small_files_than_one_chunk_takes();

  /// `how` says how the result came about.
  void expect_reference(const Outcome& result, const std::string& how = "");
  void expect_reference_with(const Settings& settings);
  void sweep_chunk_sizes(const Settings& settings);

  [[nodiscard]] const StageConfig& stage() const { return config.stages.at(0); }

  const Subject& subject;
  Registry registry;
  ScratchFolder folder;
  Recipe recipe;
  Config config;
  std::vector<Sample> samples;

 private:
  /// Of so many bytes, or of so many frames.
  std::string random_sample(std::mt19937& random, std::size_t size) const;

  /// A reference has no charts, so they are held to those of one run on the same samples.
  std::optional<Value> plain_charts_;
};

}  // namespace headrace::conformance
