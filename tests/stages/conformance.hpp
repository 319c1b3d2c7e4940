// What every stage must do: give its reference's result however the work is cut, spread and joined.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "tests/support/running.hpp"

namespace headrace::test {

struct Sample {
  std::string path;
  /// Bytes, or gray frames one after another.
  std::string content;
};

constexpr std::size_t sample_width = 64;
constexpr std::size_t sample_height = 36;
/// Frames a second.
constexpr double sample_rate = 8;

std::vector<std::string_view> frames_of(const Sample& sample);
std::string as_y4m(const std::string& frames);

struct Enrolment {
  /// The stage's entry in a config. A transform is followed by a stage that reports on its output:
  /// "{type: gray}, seen: {type: histogram}".
  std::string yaml;
  /// What everything_in() its result must be. Floats may be off by one part in 10^10.
  Value (*reference)(const std::vector<Sample>& inputs);
  /// What the stage is fed.
  Kind kind = Kind::bytes;
  /// Writes the files that its options name.
  void (*prepare)() = [] {};
};

inline void PrintTo(const Enrolment& stage, std::ostream* out) {  // NOLINT(*-naming)
  *out << stage.yaml;
}

class Conformance : public InScratchFolder, public testing::WithParamInterface<Enrolment> {
 protected:
  Conformance();

  static Pipeline pipeline();
  void expect_reference(const StageResult& result) const;
  void expect_reference_with(const Settings& settings);
  void sweep_chunk_sizes(const Settings& settings);

  void use_samples(const std::vector<std::string>& contents);
  void use_more_small_files_than_one_chunk_takes();
  /// Of so many bytes, or of so many frames.
  static std::string random_sample(std::mt19937& random, std::size_t size);

  std::vector<Sample> samples;
};

class CudaConformance : public Conformance {
 protected:
  void SetUp() override { SKIP_WITHOUT_GPU(); }
};

/// Every stage that has joined.
std::vector<Enrolment>& enrolled();

}  // namespace headrace::test

#define HEADRACE_CONFORMS_ON(kind, name, yaml, reference, ...)                                     \
  const Enrolment enrolment_of_##name{yaml, reference, kind, __VA_ARGS__};                         \
  [[maybe_unused]] const bool enrolled_##name = (enrolled().push_back(enrolment_of_##name), true); \
  INSTANTIATE_TEST_SUITE_P(name, CudaConformance, testing::Values(enrolment_of_##name));           \
  INSTANTIATE_TEST_SUITE_P(name, Conformance, testing::Values(enrolment_of_##name))

#define HEADRACE_CONFORMS(name, yaml, reference) \
  HEADRACE_CONFORMS_ON(Kind::bytes, name, yaml, reference)

/// Each byte of a sample is a row of a 1-D array of uint8.
#define HEADRACE_CONFORMS_ON_ROWS(name, yaml, reference) \
  HEADRACE_CONFORMS_ON(Kind::rows, name, yaml, reference)

#define HEADRACE_CONFORMS_ON_FRAMES(name, yaml, reference) \
  HEADRACE_CONFORMS_ON(Kind::frames, name, yaml, reference)
