#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>

#include "kernels/bytes/histogram.hpp"

namespace headrace {

/// In bits. 0 if there are no counts.
inline double entropy_of(std::span<const std::uint64_t> counts) {
  const auto total = static_cast<double>(std::reduce(counts.begin(), counts.end()));
  double entropy = 0;
  for (const std::uint64_t count : counts) {
    const double share = static_cast<double>(count) / total;
    if (count > 0) entropy -= share * std::log2(share);
  }
  return entropy;
}

/// How often each byte value occurred. The statistics need at least one count.
struct ByteCounts {
  std::array<std::uint64_t, kernels::byte_values> of{};

  void add(std::span<const std::uint64_t> more) {
    for (std::size_t value = 0; value < of.size(); ++value) of[value] += more[value];
  }

  [[nodiscard]] std::uint64_t total() const { return std::reduce(of.begin(), of.end()); }

  [[nodiscard]] double mean() const {
    return mean_of([](double value) { return value; });
  }

  /// Of the population.
  [[nodiscard]] double deviation() const {
    return std::sqrt(
        mean_of([centre = mean()](double value) { return std::pow(value - centre, 2); }));
  }

  /// The lowest value that at least `percent` of the counts are at or below.
  [[nodiscard]] std::size_t percentile(std::uint64_t percent) const {
    const std::uint64_t rank = ((total() * percent) + 99) / 100;
    std::size_t value = 0;
    for (std::uint64_t seen = of[0]; seen < rank;) seen += of[++value];
    return value;
  }

  [[nodiscard]] double share_of(std::size_t value) const {
    return static_cast<double>(of[value]) / static_cast<double>(total());
  }

 private:
  template <class Function>
  [[nodiscard]] double mean_of(Function function) const {
    double sum = 0;
    for (std::size_t value = 0; value < of.size(); ++value) {
      sum += function(static_cast<double>(value)) * static_cast<double>(of[value]);
    }
    return sum / static_cast<double>(total());
  }
};

}  // namespace headrace
