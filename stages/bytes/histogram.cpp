#include "kernels/bytes/histogram.hpp"

#include <array>
#include <cmath>

#include "pipeline/stage.hpp"

namespace headrace {
namespace {

using kernels::byte_values;

class Histogram {
 public:
  static Declaration declare() {
    return {.type = "histogram",
            .summary = "Counts how often each byte value occurs.",
            .accepts = {Kind::bytes},
            .options = {{.name = "bins",
                         .type = OptionType::integer,
                         .description = "How many bins share the 256 values. A value v falls in "
                                        "bin floor(v * bins / 256).",
                         .fallback = byte_values,
                         .min = 1,
                         .max = byte_values}},
            .results = {{"counts", "The number of bytes in each bin."},
                        {"total", "The number of bytes."},
                        {"mean", "The mean byte value, whatever the bins. Null with no data."},
                        {"entropy", "The Shannon entropy of `counts`, in bits a byte."}},
            .tables = {{"counts",
                        "A row for each bin, with its lowest and highest value.",
                        {"bin", "low", "high", "count"}}}};
  }

  explicit Histogram(const StageSetup& setup)
      : bins_(setup.options["bins"].as<std::int64_t>()), table_(&setup.table("counts")) {}

  struct State {
    std::array<std::uint64_t, byte_values> counts{};

    void add(std::span<const std::uint64_t> more) {
      for (std::size_t value = 0; value < byte_values; ++value) counts[value] += more[value];
    }
    void merge(State&& other) { add(other.counts); }
    void save(StateWriter& out) const { out(counts); }
    void load(StateReader& in) { in(counts); }
  };

  static void update(State& state, const Chunk& chunk) {
    kernels::count_bytes(chunk.data, state.counts);
  }

  class Cuda {
   public:
    Cuda(const Histogram& /*stage*/, Gpu& gpu)
        : counts_(gpu.resident<std::uint64_t>(byte_values)) {}

    void update(State& /*state*/, const Chunk& chunk, Gpu& gpu) const {
      kernels::cuda::count_bytes(gpu.stream(), chunk.data, counts_);
    }

    void collect(State& state, Gpu& gpu) const {
      gpu.fetch(counts_, [&state](std::span<const std::uint64_t> counts) { state.add(counts); });
      gpu.clear(counts_);
    }

   private:
    std::span<std::uint64_t, byte_values> counts_;
  };

  [[nodiscard]] Report report(const State& state) const {
    std::vector<BarChart::Bar> bins;
    std::uint64_t total = 0;
    double sum = 0;
    for (std::int64_t value = 0; value < std::ssize(state.counts); ++value) {
      if (value * bins_ / byte_values == bins.size()) bins.push_back({value, value, 0});
      bins.back().high = value;
      bins.back().count += state.counts[value];
      total += state.counts[value];
      sum += static_cast<double>(value) * static_cast<double>(state.counts[value]);
    }
    Value::List counts;
    double entropy = 0;
    for (const BarChart::Bar& bin : bins) {
      table_->add({counts.size(), bin.low, bin.high, bin.count});
      counts.emplace_back(bin.count);
      if (bin.count == 0) continue;
      const double share = static_cast<double>(bin.count) / static_cast<double>(total);
      entropy -= share * std::log2(share);
    }
    return {.values = {{"counts", counts},
                       {"total", total},
                       {"mean", total == 0 ? Value() : sum / static_cast<double>(total)},
                       {"entropy", entropy}},
            .charts = {{.x_label = "byte", .bars = bins}}};
  }

 private:
  std::int64_t bins_;
  Table* table_;
};

HEADRACE_STAGE(Histogram);

}  // namespace
}  // namespace headrace
