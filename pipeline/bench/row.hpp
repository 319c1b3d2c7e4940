// The timed runs of one device and setting, and what they allow a benchmark to claim.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/bench/interval.hpp"
#include "pipeline/bench/trial.hpp"

namespace headrace::benchmarking {

struct Row {
  std::string device;
  /// The values that the sweeps give this row, such as "threads=2 chunk_size=1MiB".
  std::string settings;
  std::vector<Override> changes;
  std::uint64_t stored_bytes = 0;
  /// The timed runs, one for each round. The functions below need at least one.
  std::vector<Trial> trials = {};

  [[nodiscard]] std::vector<double> seconds() const;
  /// Where a later benchmark on the same machine should find the median.
  [[nodiscard]] Interval interval() const {
    return Interval::of(seconds(), Interval::widening_for_drift);
  }
  /// The run whose time is the interval's median.
  [[nodiscard]] const Trial& median() const;

  /// The ratio of the throughputs, so rows that read different amounts can be compared.
  [[nodiscard]] double speed_up_over(const Row& first) const;
  /// Whether the rows' times differ by more than noise. It is unset if the runs are too few or
  /// too noisy to tell.
  [[nodiscard]] std::optional<bool> differs_from(const Row& first) const;
};

}  // namespace headrace::benchmarking
