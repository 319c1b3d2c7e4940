// What a benchmark has found, and the forms in which it is given.
#pragma once

#include <string>
#include <vector>

#include "headrace/module/painter.hpp"
#include "pipeline/bench/agreement.hpp"
#include "pipeline/bench/row.hpp"
#include "pipeline/results/text_sink.hpp"

namespace headrace::benchmarking {

constexpr int findings_format = 1;

/// A limit on throughput, and the best rate that a run reached. Both are in bytes a second.
struct Limit {
  std::string name;
  double rate;
  double reached;
};

/// How many times as fast a device streams as it does with one chunk at a time.
struct Overlap {
  std::string device;
  double gain = 1;
  /// Whether the runs were long enough, and every pair of them showed a gain.
  bool is_clear = false;
};

struct Findings {
  /// An idle system's own work takes less than this share of a core.
  static constexpr double busy_cores = 0.25;

  std::string config;
  /// The overrides from the command line, such as "run.threads=2".
  std::string changes;
  std::string data;
  std::uint64_t stored_bytes = 0;
  /// See Workload::amount().
  std::uint64_t amount = 0;
  bool is_cold = false;
  /// The rates of frames count pixels in place of bytes.
  Kind kind = Kind::bytes;
  std::vector<Row> rows = {};
  /// The other programs. Each has its command as its `settings`.
  std::vector<Row> against = {};
  /// See OtherLoad::cores().
  double other_load = 0;
  std::vector<Overlap> overlap = {};
  std::vector<Limit> limits = {};
  std::vector<Compared> compared = {};
  std::vector<std::string> notes = {};
  std::vector<std::string> slowdowns = {};

  [[nodiscard]] bool devices_agree() const;
};

void write_for_terminal(const Findings& findings, TextSink& out);
Value as_value(const Findings& findings);
/// Returns CSV with a line for each row and each other program.
std::string as_csv(const Findings& findings);
Plot as_plot(const Findings& findings);

}  // namespace headrace::benchmarking
