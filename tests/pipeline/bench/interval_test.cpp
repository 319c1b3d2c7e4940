#include "pipeline/bench/interval.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "pipeline/bench/row.hpp"

namespace headrace::test {
namespace {

using benchmarking::Interval;

TEST(IntervalOfAMedian, ShowsADriftButNoStrayRuns) {
  std::vector<double> seconds(80, 1.0);
  for (std::size_t run = 0; run < seconds.size(); run += 8) seconds[run] = 2;
  EXPECT_DOUBLE_EQ(Interval::of(seconds).high, 1.01);
  std::ranges::sort(seconds);
  EXPECT_EQ(Interval::of(seconds).high, 2);
  EXPECT_EQ(Interval::of(seconds).median, 1);
}

TEST(IntervalOfAMedian, HoldsThatOfSkewedTimesNearlyAlways) {
  std::mt19937 random(4);
  std::lognormal_distribution<double> times(0, 0.5);
  int misses = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> seconds(Interval::least_runs + (trial % 30));
    std::ranges::generate(seconds, [&] { return times(random); });
    const Interval interval = Interval::of(seconds);
    misses += interval.low > 1 || interval.high < 1 ? 1 : 0;
  }
  EXPECT_GT(misses, 0);
  EXPECT_LE(misses, 30);  // About 16 are to be expected.
}

// Each source of noise keeps its value twice as long as the one before, which adds up to 1/f noise.
TEST(RowsOfABenchmark, HoldTheLongTermMedianOfAMachineThatWanders) {
  std::mt19937 random(4);
  std::normal_distribution<double> noise(0, 0.02);
  std::array<double, 9> sources{};
  constexpr int benchmarks = 1000;
  int held = 0;
  int held_by_the_range = 0;
  for (int run = 0, benchmark = 0; benchmark < benchmarks; ++benchmark) {
    benchmarking::Row row;
    for (; row.trials.size() < 40; ++run) {
      for (std::size_t i = 0; i < sources.size(); ++i) {
        if (run % (1 << i) == 0) sources.at(i) = noise(random);
      }
      row.trials.emplace_back().seconds = std::exp(std::reduce(sources.begin(), sources.end()));
    }
    const auto holds = [](const Interval& each) { return each.low <= 1 && each.high >= 1 ? 1 : 0; };
    held += holds(row.interval());
    held_by_the_range += holds(Interval::of(row.seconds()));
  }
  EXPECT_GT(held, 0.92 * benchmarks);
  EXPECT_LT(held_by_the_range, 0.85 * benchmarks);
}

// The machine drifts by a factor of two, and each run has 1% of noise.
TEST(RowsOfABenchmark, DifferByARealGapUnderADriftButNotByNoise) {
  std::mt19937 random(4);
  std::normal_distribution<double> noise(1, 0.01);
  std::array<benchmarking::Row, 3> rows{};
  for (std::size_t round = 0; round < 24; ++round) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows.at(i).trials.emplace_back().seconds =
          (1 + (static_cast<double>(round) / 24)) * (i == 2 ? 1.1 : 1) * noise(random);
    }
    EXPECT_EQ(rows[2].differs_from(rows[0]).has_value(), round + 1 >= Interval::least_runs);
  }
  EXPECT_EQ(rows[1].differs_from(rows[0]), false);
  EXPECT_EQ(rows[2].differs_from(rows[0]), true);
  EXPECT_NEAR(rows[2].speed_up_over(rows[0]), 1 / 1.1, 0.03);
}

benchmarking::Row row_of(const std::vector<double>& times, std::uint64_t bytes) {
  benchmarking::Row row;
  row.stored_bytes = bytes;
  for (const double seconds : times) row.trials.emplace_back().seconds = seconds;
  return row;
}

TEST(RowsOfABenchmark, AreNotCalledAlikeIfOneOddRoundHidesAWideGap) {
  const auto first = row_of(std::vector(8, 1.0), 100);
  EXPECT_EQ(row_of({14, 14, 14, 0.9, 14, 14, 14, 14}, 100).differs_from(first), std::nullopt);
}

TEST(RowsOfABenchmark, AreComparedByThroughputIfTheyReadDifferentAmounts) {
  const auto first = row_of(std::vector(8, 1.0), 100);
  EXPECT_EQ(row_of(std::vector(8, 5.0), 1000).speed_up_over(first), 2);
  EXPECT_EQ(row_of(std::vector(8, 5.0), 1000).differs_from(first), true);
  EXPECT_EQ(row_of(std::vector(8, 10.0), 1000).differs_from(first), false);
}

}  // namespace
}  // namespace headrace::test
