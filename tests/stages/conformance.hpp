// What every stage must do: give its reference's result however the work is cut, spread and joined.
#pragma once

#include <string>
#include <vector>

#include "tests/support/running.hpp"

namespace headrace::test {

struct Sample {
  std::string path;
  std::string content;
};

struct Enrolment {
  /// The stage's entry in a config.
  std::string yaml;
  /// What everything_in() its result must be. Floats may be off by one part in 10^12.
  Value (*reference)(const std::vector<Sample>& inputs);
};

inline void PrintTo(const Enrolment& stage, std::ostream* out) {  // NOLINT(*-naming)
  *out << stage.yaml;
}

class Conformance : public InScratchFolder, public testing::WithParamInterface<Enrolment> {
 protected:
  Conformance();

  [[nodiscard]] Pipeline pipeline() const;
  void expect_reference(const StageResult& result) const;
  void expect_reference_with(const Settings& settings);
  void sweep_chunk_sizes(const Settings& settings);

  std::vector<Sample> samples;
};

/// The YAML of every stage that has joined.
std::vector<std::string>& enrolled();

}  // namespace headrace::test

#define HEADRACE_CONFORMS(name, yaml, reference)                                       \
  [[maybe_unused]] const bool enrolled_##name = (enrolled().emplace_back(yaml), true); \
  INSTANTIATE_TEST_SUITE_P(name, Conformance, testing::Values(Enrolment{yaml, reference}))
