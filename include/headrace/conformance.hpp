// What every stage must do: give its reference's result however the work is cut, spread and joined.
// Link Headrace::conformance, and call check_all() from main(). samples/plugin/ does.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "headrace/parts/chunk.hpp"
#include "headrace/value.hpp"

namespace headrace::conformance {

/// One input.
struct Sample {
  std::string path;
  /// Bytes, text, a row of uint8 in each byte, or gray frames one after another.
  std::string content;
};

constexpr std::size_t sample_width = 64;
constexpr std::size_t sample_height = 36;
/// Frames a second.
constexpr double sample_rate = 8;

std::vector<std::string_view> frames_of(const Sample& sample);

struct Subject {
  /// The stage's entry in a config. A transform that reports nothing is followed by a stage that
  /// reports on its output: "{type: gray}, seen: {type: histogram}".
  std::string yaml;
  /// A map of the stage's values in their order, and then of each table as a list of rows under
  /// "table NAME". Floats may be off by one part in 10^10.
  Value (*reference)(const std::vector<Sample>& inputs);
  /// What the stage is fed.
  Kind kind = Kind::bytes;
  /// Writes the files that its options name, into the working directory.
  void (*prepare)() = [] {};
  std::vector<std::string> plugins = {};
  /// The content of more samples, of a few hundred bytes, on which the stage has something to do.
  /// The suite's own are a little prose, awkward UTF-8 and empty files, or noisy frames.
  std::vector<std::string> samples = {};
};

struct Verdict {
  enum class Status : std::uint8_t { passed, skipped, failed };

  Status status;
  std::string why;
};

/// The names of the checks. Those that start with "Cuda" are skipped where there is no GPU, or fail
/// under HEADRACE_REQUIRE_GPU=1.
std::vector<std::string> checks();

/// It moves the process into a temporary folder and back, so nothing else may run meanwhile.
Verdict check(const Subject& subject, std::string_view name);

/// Prints a line for each check. Returns an exit code: 1 if one failed, or if none could run.
int check_all(const Subject& subject);

}  // namespace headrace::conformance
