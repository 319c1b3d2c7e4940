// The CPU kernels on one thread, over more data than a core's own caches hold.
#include <benchmark/benchmark.h>

#include <array>

#include "bench/sample_data.hpp"
#include "kernels/bytes/histogram.hpp"
#include "kernels/text/word_count.hpp"

namespace headrace::bench {
namespace {

constexpr std::size_t data_bytes = std::size_t{64} << 20;

void time_kernel(benchmark::State& state, const std::string& sample, const auto& kernel) {
  const std::vector<std::uint8_t> data = sample_data(sample, data_bytes);
  if (data.empty()) return state.SkipWithError(no_text);
  while (state.KeepRunning()) benchmark::DoNotOptimize(kernel(data));
  state.SetBytesProcessed(state.iterations() * std::ssize(data));
}

void word_count(benchmark::State& state, const std::string& sample, kernels::Simd target) {
  time_kernel(state, sample, [target](kernels::Bytes text) { return count_words(text, target); });
}

void histogram(benchmark::State& state, const std::string& sample) {
  time_kernel(state, sample, [](kernels::Bytes data) {
    std::array<std::uint64_t, kernels::byte_values> counts{};
    kernels::count_bytes(data, counts);
    return counts;
  });
}

[[maybe_unused]] const bool registered = [] {
  for (const std::string sample : {"english", "multilingual"}) {
    for (const kernels::Simd target : kernels::supported_simd()) {
      const std::string name = "cpu/word_count/" + sample + "/" + std::string(name_of(target));
      benchmark::RegisterBenchmark(name.c_str(), word_count, sample, target);
    }
  }
  for (const std::string sample : {"english", "constant", "uniform"}) {
    benchmark::RegisterBenchmark(("cpu/histogram/" + sample).c_str(), histogram, sample);
  }
  return true;
}();

}  // namespace
}  // namespace headrace::bench
