#include "kernels/bytes/histogram.hpp"

#include <optional>

#include "kernels/video/gray.hpp"
#include "pipeline/stage.hpp"
#include "stages/bytes/frame_tables.hpp"

namespace headrace {
namespace {

using kernels::byte_values;

class Histogram {
 public:
  static Declaration declare() {
    return {.type = "histogram",
            .summary = "Counts how often each byte value, or each level of gray, occurs.",
            .accepts = {Kind::bytes, Kind::frames},
            .order = Order::adjacent,
            .options = {{.name = "bins",
                         .type = OptionType::integer,
                         .description = "How many bins share the 256 values. A value v falls in "
                                        "bin floor(v * bins / 256).",
                         .fallback = byte_values,
                         .min = 1,
                         .max = byte_values},
                        {.name = "per_frame",
                         .type = OptionType::boolean,
                         .description = "For frames, also make the table `frames`.",
                         .fallback = false}},
            .results = {{"counts", "The number of bytes or pixels in each bin."},
                        {"total", "The number of bytes or pixels."},
                        {"mean", "The mean value, whatever the bins. Null with no data."},
                        {"entropy", "The Shannon entropy of `counts`, in bits."}},
            .tables = {{"counts",
                        "A row for each bin, with its lowest and highest value.",
                        {"bin", "low", "high", "count"}},
                       FrameTables::files_field(),
                       FrameTables::frames_field()}};
  }

  explicit Histogram(const StageSetup& setup)
      : bins_(setup.options["bins"].as<std::int64_t>()), table_(&setup.table("counts")) {
    if (setup.kind == Kind::frames) frames_.emplace(setup, setup.options["per_frame"].as<bool>());
  }

  struct State {
    ByteCounts counts;
    FrameTables::Pending rows;

    void merge(State&& later) {
      counts.add(later.counts.of);
      rows.merge(std::move(later.rows));
    }
    void save(StateWriter& out) const { out(counts, rows.files, rows.frames); }
    void load(StateReader& in) { in(counts, rows.files, rows.frames); }
  };

  void update(State& state, const Chunk& chunk) const {
    if (!frames_) return kernels::count_bytes(chunk.data, state.counts.of);
    for (const Frame& frame : chunk.frames) {
      const ByteCounts gray = count_gray(frame);
      state.counts.add(gray.of);
      frames_->add(state.rows, frame, gray);
    }
  }

  class Cuda {
   public:
    Cuda(const Histogram& /*stage*/, Gpu& gpu)
        : counts_(gpu.resident<std::uint64_t>(byte_values)) {}

    void update(State& /*state*/, const Chunk& chunk, Gpu& gpu) const {
      kernels::cuda::count_bytes(gpu.stream(), chunk.data, counts_);
    }

    void collect(State& state, Gpu& gpu) const {
      gpu.fetch(counts_, [&state](std::span<const std::uint64_t> all) { state.counts.add(all); });
      gpu.clear(counts_);
    }

   private:
    std::span<std::uint64_t, byte_values> counts_;
  };

  void commit(State& state) const {
    if (frames_) frames_->write(state.rows, /*at_end=*/false);
  }

  [[nodiscard]] Report report(State& state) const {
    if (frames_) frames_->write(state.rows, /*at_end=*/true);
    std::vector<BarChart::Bar> bins;
    for (std::int64_t value = 0; value < std::ssize(state.counts.of); ++value) {
      if (value * bins_ / byte_values == bins.size()) bins.push_back({value, value, 0});
      bins.back().high = value;
      bins.back().count += state.counts.of[value];
    }
    std::vector<std::uint64_t> counts;
    for (const BarChart::Bar& bin : bins) {
      table_->add({counts.size(), bin.low, bin.high, bin.count});
      counts.push_back(bin.count);
    }
    const std::uint64_t total = state.counts.total();
    return {.values = {{"counts", Value::list_of(counts)},
                       {"total", total},
                       {"mean", total == 0 ? Value() : state.counts.mean()},
                       {"entropy", entropy_of(counts)}},
            .charts = {{.x_label = frames_ ? "gray" : "byte", .bars = bins}}};
  }

 private:
  /// The counts are stretched to full range instead of the pixels, which are read only once.
  static ByteCounts count_gray(const Frame& frame) {
    const Plane& plane = frame.luma;
    ByteCounts luma;
    kernels::count_pixels(plane.data, plane.width, plane.height, plane.stride, luma.of);
    if (!frame.limited_range) return luma;
    ByteCounts gray;
    for (int y = 0; y < std::ssize(luma.of); ++y)
      gray.of[kernels::gray_of_limited_luma(y)] += luma.of[y];
    return gray;
  }

  std::int64_t bins_;
  Table* table_;
  std::optional<FrameTables> frames_;
};

HEADRACE_STAGE(Histogram);

}  // namespace
}  // namespace headrace
