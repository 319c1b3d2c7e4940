// What a benchmark has found, and the forms in which it is given.
#pragma once

#include <string>
#include <vector>

#include "headrace/parts/painter.hpp"
#include "pipeline/bench/agreement.hpp"
#include "pipeline/bench/trial.hpp"
#include "pipeline/results/text_sink.hpp"

namespace headrace::benchmarking {

constexpr int findings_format = 1;

struct Row {
  std::string device;
  /// Of the sweeps, such as "threads=2 chunk_size=1MiB".
  std::string settings;
  std::vector<Override> changes;
  std::uint64_t stored_bytes = 0;
  /// From the fastest to the slowest.
  std::vector<Trial> trials = {};

  [[nodiscard]] const Trial& median() const { return trials.at(trials.size() / 2); }
  /// Half of the range, as a share of the median.
  [[nodiscard]] double spread() const {
    return (trials.back().seconds - trials.front().seconds) / 2 / median().seconds;
  }
};

/// In bytes a second.
struct Limit {
  std::string name;
  double rate;
  double reached;
};

struct Findings {
  std::string config;
  /// From the command line, such as "run.threads=2".
  std::string changes;
  std::string data;
  std::uint64_t stored_bytes = 0;
  /// See Workload.
  std::uint64_t amount = 0;
  bool is_cold = false;
  /// Whether rates of chunks are in pixels.
  bool has_frames = false;
  std::vector<Row> rows = {};
  std::vector<std::pair<std::string, double>> overlap = {};
  std::vector<Limit> limits = {};
  std::vector<Compared> compared = {};
  std::vector<std::string> notes = {};
  std::vector<std::string> slowdowns = {};

  [[nodiscard]] bool devices_agree() const;
};

void write_for_terminal(const Findings& findings, TextSink& out);
Value as_value(const Findings& findings);
/// A line for each row.
std::string as_csv(const Findings& findings);
Plot as_plot(const Findings& findings);

}  // namespace headrace::benchmarking
