#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace headrace::benchmarking {

/// The confidence interval of a median time. Consecutive runs are alike, so the runs are cut into
/// batches, and the interval is the range of the batches' medians. It misses the true median only
/// if all of those lie on one side of it, however the times are distributed.
struct Interval {
  /// The number of batches. With fewer, their range would be less than 99% sure.
  static constexpr std::size_t least_runs = 8;
  /// Machines drift by more than this share from one minute to the next, so no less is claimed.
  static constexpr double least_margin = 0.01;

  double low = 0;
  /// The time of the middle run, or of the slower of two middle runs.
  double median = 0;
  double high = 0;

  /// A machine's speed wanders about as much between benchmarks as within one. Under such 1/f noise
  /// the batches' range holds the long-term median only 80% of the time, and twice that range 95%.
  static constexpr double widening_for_drift = 2;

  /// `seconds` are in the order in which they were timed, and must not be empty. Each batch counts
  /// as `widening` times as far from the median as it is, on a logarithmic scale.
  static Interval of(std::span<const double> seconds, double widening = 1) {
    const double middle = median_of(seconds);
    Interval interval{middle * (1 - least_margin), middle, middle * (1 + least_margin)};
    const std::size_t batches = std::min(least_runs, seconds.size());
    for (std::size_t i = 0; i < batches; ++i) {
      const std::size_t begin = i * seconds.size() / batches;
      const std::size_t size = ((i + 1) * seconds.size() / batches) - begin;
      // Only the median of an odd number of runs is as likely to be too high as too low.
      const double seen = median_of(seconds.subspan(begin, size % 2 == 1 ? size : size - 1));
      const double own = middle * std::pow(seen / middle, widening);
      interval.low = std::min(interval.low, own);
      interval.high = std::max(interval.high, own);
    }
    return interval;
  }

  /// The longer side, as a share of the median.
  [[nodiscard]] double margin() const { return std::max(median - low, high - median) / median; }

 private:
  static double median_of(std::span<const double> seconds) {
    std::vector<double> sorted(seconds.begin(), seconds.end());
    std::ranges::sort(sorted);
    return sorted[sorted.size() / 2];
  }
};

}  // namespace headrace::benchmarking
