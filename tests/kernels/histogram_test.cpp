#include "kernels/bytes/histogram.hpp"

#include <gtest/gtest.h>

#include "tests/support/references.hpp"

namespace headrace::test {
namespace {

TEST(HistogramKernel, MatchesTheReferenceAtAnyLength) {
  std::mt19937 random(3);
  for (const std::size_t size : {0, 1, 7, 1023, 1024, 1025, 1031, 100'003}) {
    for (const std::string& data : {awkward_text(random, size), std::string(size, '\xFF')}) {
      std::array<std::uint64_t, 256> counts{};
      kernels::count_bytes(bytes_of(data), counts);
      EXPECT_EQ(counts, plain_histogram(data)) << size;
    }
  }
}

TEST(HistogramKernel, AddsToCountsPastThirtyTwoBits) {
  std::array<std::uint64_t, 256> counts{};
  counts['a'] = 0xFFFFFFFF;
  kernels::count_bytes(bytes_of(std::string(5000, 'a')), counts);
  EXPECT_EQ(counts['a'], 0xFFFFFFFFULL + 5000);
}

}  // namespace
}  // namespace headrace::test
