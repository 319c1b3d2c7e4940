#include "pipeline/bench/row.hpp"

#include <algorithm>
#include <functional>

namespace headrace::benchmarking {
namespace {

/// Medians that are further apart than this are never called alike, however noisy the runs are.
constexpr double widest_gap_of_noise = 1.25;

/// How many times as much data `row` reads as `first`. Another program reads the same.
double data_ratio(const Row& row, const Row& first) {
  if (row.stored_bytes == 0 || first.stored_bytes == 0) return 1;
  return static_cast<double>(row.stored_bytes) / static_cast<double>(first.stored_bytes);
}

}  // namespace

std::vector<double> Row::seconds() const {
  std::vector<double> all(trials.size());
  std::ranges::transform(trials, all.begin(), &Trial::seconds);
  return all;
}

const Trial& Row::median() const {
  return *std::ranges::find(trials, interval().median, &Trial::seconds);
}

double Row::speed_up_over(const Row& first) const {
  return data_ratio(*this, first) * first.median().seconds / median().seconds;
}

// The two runs of a round share the machine's drift, so their ratio is free of it.
std::optional<bool> Row::differs_from(const Row& first) const {
  if (trials.size() < Interval::least_runs) return std::nullopt;
  std::vector<double> ratios(trials.size());
  std::ranges::transform(first.seconds(), seconds(), ratios.begin(), std::divides());
  for (double& each : ratios) each *= data_ratio(*this, first);
  const Interval ratio = Interval::of(ratios);
  const double speed_up = speed_up_over(first);
  if (speed_up > 1 ? ratio.low > 1 : ratio.high < 1) return true;
  if (std::max(speed_up, 1 / speed_up) > widest_gap_of_noise) return std::nullopt;
  return false;
}

}  // namespace headrace::benchmarking
