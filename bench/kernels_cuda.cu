// The CUDA kernels on data that is already on the GPU, beside CUB and the bus. Each checks its
// result against the CPU kernel's.
#include <benchmark/benchmark.h>

#include <array>
#include <cub/device/device_histogram.cuh>
#include <map>
#include <memory>

#include "bench/sample_data.hpp"
#include "kernels/bytes/histogram.hpp"
#include "kernels/launch.cuh"
#include "kernels/text/word_count.hpp"

namespace headrace::bench {
namespace {

using kernels::byte_values;
using kernels::WordTally;
using kernels::cuda::check;
using Counts = std::array<std::uint64_t, byte_values>;

/// Twenty times the GPU's cache, and few enough for CUB's fastest form, with 32-bit counters.
constexpr std::size_t data_bytes = std::size_t{1} << 30;

template <class T>
using DeviceArray = std::unique_ptr<T, cudaError_t (*)(void*)>;

template <class T>
DeviceArray<T> device_array(std::size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)), "allocate");
  return {memory, cudaFree};
}

template <class Outcome>
Outcome fetch(const void* on_device) {
  Outcome result;
  check(cudaMemcpy(&result, on_device, sizeof result, cudaMemcpyDeviceToHost), "copy back");
  return result;
}

struct Sample {
  DeviceArray<std::uint8_t> on_device = device_array<std::uint8_t>(data_bytes);
  Counts counts{};
  WordTally tally;

  kernels::Bytes bytes() const { return {on_device.get(), data_bytes}; }
};

const Sample& sample_named(const std::string& name) {
  static std::map<std::string, Sample> samples;
  if (samples.contains(name)) return samples.at(name);
  Sample sample;
  const std::vector<std::uint8_t> data = sample_data(name, data_bytes);
  if (data.empty()) throw std::runtime_error(no_text);
  check(cudaMemcpy(sample.on_device.get(), data.data(), data_bytes, cudaMemcpyHostToDevice),
        "copy");
  kernels::count_bytes(data, sample.counts);
  sample.tally = kernels::count_words(data, kernels::chosen_simd());
  return samples.emplace(name, std::move(sample)).first->second;
}

/// Times `launch` with events. Several in a row keep the GPU from waiting for the host.
void time_on_device(benchmark::State& state, std::size_t bytes, const auto& launch) {
  constexpr int launches = 16;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start), "create an event");
  check(cudaEventCreate(&stop), "create an event");
  while (state.KeepRunning()) {
    launch();
    check(cudaEventRecord(start), "record an event");
    for (int i = 0; i < launches; ++i) launch();
    check(cudaEventRecord(stop), "record an event");
    check(cudaEventSynchronize(stop), "finish");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start, stop), "time");
    state.SetIterationTime(milliseconds / 1000);
  }
  cudaEventDestroy(start);
  cudaEventDestroy(stop);
  state.SetBytesProcessed(state.iterations() * launches * bytes);
}

void expect(bool agrees) {
  if (!agrees) throw std::runtime_error("the result differs from the CPU's");
}

void word_count(benchmark::State& state, const std::string& name) {
  const Sample& sample = sample_named(name);
  const std::array texts{sample.bytes()};
  const auto tally = device_array<WordTally>(1);
  time_on_device(state, data_bytes, [&] {
    check(cudaMemsetAsync(tally.get(), 0, sizeof(WordTally)), "clear");
    kernels::cuda::count_words(nullptr, texts, {tally.get(), 1});
  });
  expect(fetch<WordTally>(tally.get()) == sample.tally);
}

void histogram(benchmark::State& state, const std::string& name) {
  const Sample& sample = sample_named(name);
  const auto counts = device_array<std::uint64_t>(byte_values);
  time_on_device(state, data_bytes, [&] {
    check(cudaMemsetAsync(counts.get(), 0, sizeof(Counts)), "clear");
    kernels::cuda::count_bytes(nullptr, sample.bytes(),
                               std::span<std::uint64_t, byte_values>(counts.get(), byte_values));
  });
  expect(fetch<Counts>(counts.get()) == sample.counts);
}

void cub_histogram(benchmark::State& state, const std::string& name) {
  const Sample& sample = sample_named(name);
  const auto counts = device_array<unsigned>(byte_values);
  std::size_t work_bytes = 0;
  const auto launch = [&](void* work) {
    check(
        cub::DeviceHistogram::HistogramEven(work, work_bytes, sample.on_device.get(), counts.get(),
                                            257, 0, 256, static_cast<int>(data_bytes)),
        "launch CUB");
  };
  launch(nullptr);
  const auto work = device_array<std::uint8_t>(work_bytes);
  time_on_device(state, data_bytes, [&] { launch(work.get()); });
  expect(std::ranges::equal(fetch<std::array<unsigned, byte_values>>(counts.get()), sample.counts));
}

/// Goes round more memory than the host's cache holds.
void pinned_copy(benchmark::State& state, const std::string& /*name*/) {
  constexpr std::size_t copy_bytes = std::size_t{16} << 20;
  constexpr std::size_t ring_bytes = 16 * copy_bytes;
  std::uint8_t* memory = nullptr;
  check(cudaHostAlloc(&memory, ring_bytes, cudaHostAllocDefault), "pin memory");
  const DeviceArray<std::uint8_t> pinned(memory, cudaFreeHost);
  std::fill_n(memory, ring_bytes, 1);
  const auto on_device = device_array<std::uint8_t>(ring_bytes);
  std::size_t offset = 0;
  time_on_device(state, copy_bytes, [&] {
    offset = (offset + copy_bytes) % ring_bytes;
    check(cudaMemcpyAsync(on_device.get() + offset, memory + offset, copy_bytes,
                          cudaMemcpyHostToDevice),
          "copy");
  });
}

void add(const std::string& kernel, void (*body)(benchmark::State&, const std::string&),
         std::initializer_list<std::string> samples) {
  for (const std::string& sample : samples) {
    const auto guarded = [body, sample](benchmark::State& state) {
      try {
        body(state, sample);
      } catch (const std::runtime_error& error) {
        state.SkipWithError(error.what());
      }
    };
    benchmark::RegisterBenchmark(("cuda/" + kernel + "/" + sample).c_str(), guarded)
        ->UseManualTime();
  }
}

[[maybe_unused]] const bool registered = [] {
  add("pinned_copy", pinned_copy, {"16MiB"});
  add("word_count", word_count, {"english", "multilingual"});
  add("histogram", histogram, {"english", "constant", "uniform"});
  add("cub_histogram", cub_histogram, {"english", "constant", "uniform"});
  return true;
}();

}  // namespace
}  // namespace headrace::bench
