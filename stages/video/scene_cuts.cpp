#include <cmath>

#include "kernels/video/gray.hpp"
#include "pipeline/stage.hpp"
#include "stages/video/cut_finder.hpp"

namespace headrace::video {
namespace {

class SceneCuts {
 public:
  static Declaration declare() {
    return {
        .type = "scene_cuts",
        .summary = "Finds the frames at which a new shot starts.",
        .accepts = {Kind::frames},
        .order = Order::adjacent,
        .options = {{.name = "threshold",
                     .type = OptionType::number,
                     .description = "The least score of a cut. Lower finds more. Two unrelated "
                                    "pictures score about 70.",
                     .fallback = 20.0,
                     .min = 1},
                    {.name = "min_length",
                     .type = OptionType::integer,
                     .description = "The fewest frames from the start of a shot to the next cut.",
                     .fallback = 6,
                     .min = 1}},
        .tables = {{"cuts",
                    "The first frame of each new shot, counted from 0. It is in the JSON "
                    "results too.",
                    {"path", "frame", "seconds"}}}};
  }

  explicit SceneCuts(const StageSetup& setup)
      : threshold_(setup.options["threshold"].as<double>()),
        min_length_(setup.options["min_length"].as<std::int64_t>()),
        inputs_(&setup.inputs),
        cuts_(&setup.table("cuts")) {
    cuts_->show(Table::Shown::whole);
  }

  struct State : CutFinder {
    explicit State(const SceneCuts& stage) : CutFinder(stage.threshold_) {}
  };

  static void update(State& state, const Chunk& chunk) {
    for (const Frame& frame : chunk.frames) {
      const Plane& luma = frame.luma;
      kernels::Thumbnail thumbnail =
          kernels::make_thumbnail(luma.data, luma.width, luma.height, luma.stride);
      if (frame.limited_range) {
        std::ranges::transform(thumbnail, thumbnail.begin(), kernels::gray_of_limited_luma);
      }
      state.add({frame.input, frame.number, std::llround(frame.seconds * 1e9)}, thumbnail);
    }
  }

  /// The last input may go on in the next chunk.
  void commit(State& state) const {
    while (state.inputs() > 1) list_cuts(state.take_first_input());
  }

  [[nodiscard]] Report report(State& state) const {
    while (state.inputs() > 0) list_cuts(state.take_first_input());
    return {};
  }

 private:
  void list_cuts(const std::vector<Moment>& moments) const {
    std::uint64_t shot_start = moments[0].frame;
    for (const Moment& moment : moments) {
      if (moment.frame - shot_start < min_length_) continue;
      shot_start = moment.frame;
      cuts_->add({inputs_->at(moment.input).path, moment.frame,
                  static_cast<double>(moment.nanoseconds) / 1e9});
    }
  }

  double threshold_;
  std::uint64_t min_length_;
  const Inputs* inputs_;
  Table* cuts_;
};

HEADRACE_STAGE(SceneCuts);

}  // namespace
}  // namespace headrace::video
