#include "kernels/array/add.hpp"

#include <fmt/core.h>

#include <cmath>

#include "pipeline/stage.hpp"
#include "stages/array/addend.hpp"

namespace headrace {
namespace {

class Add {
 public:
  static Declaration declare() {
    return {
        .type = "add",
        .summary = "Adds an array, a row or a number to the rows, by NumPy's rules for types.",
        .accepts = {Kind::rows},
        .emits = Kind::rows,
        .order = Order::adjacent,
        .options = {{.name = "with",
                     .type = OptionType::path_or_number,
                     .description = "A `.npy` file of the shape of all the inputs together, one of "
                                    "a single row, or a number.",
                     .required = true}},
        .check = [](const Value& /*options*/, Kind kind) -> std::string {
          return kind == Kind::rows ? "" : "cannot add to frames; write them as npy first";
        },
        .results = {
            {"rows", "How many rows it made."},
            {"sum",
             "Of all their numbers. It is exact for whole numbers, while it fits in 64 bits."}}};
  }

  explicit Add(const StageSetup& setup)
      : inputs_(&setup.inputs),
        rows_(setup.rows),
        addend_(setup.options["with"], setup.rows, setup.memory),
        element_(kernels::common_type(rows_.shape.element, addend_.element())) {}

  struct State {
    __extension__ using Whole = __int128;

    std::uint64_t rows = 0;
    double real = 0;
    Whole whole = 0;

    void merge(State&& later) {
      *this = {rows + later.rows, real + later.real, whole + later.whole};
    }
    void save(StateWriter& out) const { out(rows, real, whole); }
    void load(StateReader& in) { in(rows, real, whole); }
  };

  [[nodiscard]] RowShape output_shape() const { return {element_, rows_.shape.axes}; }
  [[nodiscard]] std::size_t output_bytes(std::size_t input_bytes) const {
    return as(element_, input_bytes);
  }

  void update(State& state, const Chunk& chunk, ChunkBuilder& output) const {
    const Segment& segment = chunk.segments.front();
    const Buffer sums = lay_out(segment, output);
    Bytes right = addend_.repeated();
    if (right.empty()) {
      // Where they have one type, the sums take the place of the addend.
      const Buffer beside = addend_.element() == element_
                                ? sums
                                : output.take(as(addend_.element(), segment.data.size()));
      addend_.read_beside(segment, beside);
      right = beside;
    }
    count(state, segment,
          kernels::add({segment.data, rows_.shape.element, right, addend_.element(), sums.data()}));
  }

  class Cuda {
   public:
    Cuda(const Add& stage, Gpu& gpu)
        : stage_(&stage),
          repeated_(gpu.resident<std::uint8_t>(
              std::max<std::size_t>(1, stage.addend_.repeated().size()))) {
      const Bytes repeated = stage.addend_.repeated();
      repeated_ = repeated_.first(repeated.size());
      gpu.upload(repeated_,
                 [repeated](Buffer pinned) { std::ranges::copy(repeated, pinned.begin()); });
    }

    void update(State& state, const Chunk& chunk, ChunkBuilder& output, Gpu& gpu) const {
      const Segment segment = chunk.segments.front();
      const Addend& addend = stage_->addend_;
      const Buffer sums = stage_->lay_out(segment, output);
      Buffer right = repeated_;
      if (right.empty()) {
        right = addend.element() == stage_->element_
                    ? sums
                    : output.take(stage_->as(addend.element(), segment.data.size()));
        gpu.upload(right, [&](Buffer pinned) { addend.read_beside(segment, pinned); });
      }
      const std::span tally = gpu.scratch<kernels::Tally>(1);
      kernels::cuda::add(
          gpu.stream(),
          {segment.data, stage_->rows_.shape.element, right, addend.element(), sums.data()},
          tally.data());
      gpu.fetch(tally, [this, &state, segment](std::span<const kernels::Tally> done) {
        stage_->count(state, segment, done[0]);
      });
    }

   private:
    const Add* stage_;
    Buffer repeated_;
  };

  [[nodiscard]] Report report(const State& state) const {
    Report report{.values = {{"rows", state.rows}, {"sum", Value()}}};
    Value& sum = report.values.back().second;
    const double real = element_.is_real() ? state.real : static_cast<double>(state.whole);
    if (!element_.is_real() && state.whole == static_cast<std::int64_t>(state.whole)) {
      sum = static_cast<std::int64_t>(state.whole);
    } else if (std::isfinite(real)) {
      sum = real;
    }
    return report;
  }

 private:
  /// The bytes that so many of the input's would take as another type.
  [[nodiscard]] std::uint64_t as(Element element, std::uint64_t input_bytes) const {
    return input_bytes / rows_.shape.element.bytes * element.bytes;
  }

  Buffer lay_out(const Segment& segment, ChunkBuilder& output) const {
    const Buffer sums = output.space().first(as(element_, segment.data.size()));
    output.add(segment.input, as(element_, segment.position), sums.size());
    return sums;
  }

  void count(State& state, const Segment& segment, const kernels::Tally& tally) const {
    if (tally.not_finite_from_end > 0) {
      const std::uint64_t at =
          (segment.data.size() / rows_.shape.element.bytes) - tally.not_finite_from_end;
      throw std::runtime_error(fmt::format(
          "the sum is NaN or infinite in row {} of {}; clean both arrays with numpy.nan_to_num, or "
          "save them in a wider type",
          rows_.row_of(segment) + (at / rows_.shape.columns()), inputs_->at(segment.input).path));
    }
    state.merge({segment.data.size() / rows_.shape.bytes(), tally.real,
                 (State::Whole{tally.upper} << 32) + tally.lower});
  }

  const Inputs* inputs_;
  RowLayout rows_;
  Addend addend_;
  Element element_;
};

HEADRACE_STAGE(Add);

}  // namespace
}  // namespace headrace
