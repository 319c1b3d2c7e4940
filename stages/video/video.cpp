#include <algorithm>

#include "headrace/io/empty_piece.hpp"
#include "headrace/io/surveying_source.hpp"
#include "stages/video/decodings.hpp"
#include "stages/video/indexed_piece.hpp"
#include "stages/video/mapped_piece.hpp"
#include "stages/video/whole_piece.hpp"

namespace headrace::video {
namespace {

/// A piece seeks, and opens a decoder of its own, so it should be worth many chunks.
constexpr std::uint64_t chunks_per_piece = 16;

class Video final : public SurveyingSource {
 public:
  static constexpr bool keeps_to_stretch = true;

  static constexpr Hooks hooks{Hook::first_size};

  static Declaration declare() {
    std::vector<Option> options = Selection::options();
    options.push_back(
        {.name = "decoder",
         .type = OptionType::choice,
         .description = "Which decoder to use when there is a GPU. `auto` uses NVDEC where it "
                        "gives exactly the CPU's pixels, unless `on_error` is `stop`. `nvdec` uses "
                        "it even with `stop`, and with `--device cuda` also for MPEG-2 and MPEG-4 "
                        "part 2, whose levels may differ a little.",
         .fallback = "auto",
         .choices = {"auto", "cpu", "nvdec"}});
    options.push_back({.name = "tone_map",
                       .type = OptionType::boolean,
                       .description = "Whether the colour of HDR video is converted to what an "
                                      "ordinary screen shows. Gray is always the stored luma.",
                       .fallback = true,
                       .earlier = false});
    options.push_back({.name = "square_pixels",
                       .type = OptionType::boolean,
                       .description = "Whether `resize`, `write` and contact sheets give "
                                      "anamorphic video the shape in which it is shown.",
                       .fallback = true,
                       .earlier = false});
    return {
        .type = "video",
        .summary = "Gives the frames of each input's main video stream, in display order.",
        .emits = Kind::frames,
        .extensions = {"264",  "265",  "3g2", "3gp", "3gpp", "asf",  "avc",  "avi",  "dif", "divx",
                       "dv",   "f4v",  "flv", "gif", "h264", "h265", "hevc", "ivf",  "m1v", "m2p",
                       "m2t",  "m2ts", "m2v", "m4v", "mk3d", "mkv",  "mov",  "mp4",  "mpe", "mpeg",
                       "mpg",  "mpv",  "mts", "mxf", "nut",  "obu",  "ogm",  "ogv",  "qt",  "rm",
                       "rmvb", "tod",  "trp", "ts",  "vc1",  "vob",  "vro",  "webm", "wmv", "y4m"},
        .frame_before = FrameBefore::given,
        .gpu_decoders = {.name = "NVDEC",
                         .cost = {0.4, 0.65},
                         .pieces_at_once = 5,
                         .least_jobs = 36},
        .options = options,
        .check = Selection::check};
  }

  static FrameShape first_size(const Input& input, const Value& options) {
    return first_shape(Demuxer(input), options);
  }

  explicit Video(const SourceSetup& setup)
      : SurveyingSource(setup), setup_(setup), selection_(setup.options), decodings_(setup_) {}

  [[nodiscard]] std::size_t sessions() const override { return setup_.threads; }
  std::size_t add_device(Device& device) override { return decodings_.add_device(device); }

 private:
  [[nodiscard]] Pieces split(InputId id) const override {
    Demuxer demuxer(setup_.inputs[id]);
    const auto file = std::make_shared<VideoFile>(id, setup_, demuxer);
    Pieces pieces = pieces_of(file, demuxer);
    if (!setup_.stretch.has_all_of(id))
      pieces.push_front(make_survey_piece(id, file->index.size()));
    return pieces;
  }

  /// Returns the file's pieces. It also fills in the file's index, if the file can be split.
  [[nodiscard]] Pieces pieces_of(const std::shared_ptr<VideoFile>& file, Demuxer& demuxer) const {
    if (const std::optional<RawLayout> layout = find_raw_layout(*file)) {
      file->index = index_of(*layout, demuxer, selection_);
      return make_mapped_pieces(file, *layout);
    }
    const Decoding reference = decodings_.reference(*file);
    file->index = scan_packets(demuxer, selection_, setup_.stop);
    const std::uint64_t least_frames =
        chunks_per_piece * setup_.piece_bytes / std::max<std::uint64_t>(1, file->size().pixels());
    const std::vector<FrameRun> runs = file->runs(least_frames);
    const bool is_whole = file->index.empty();
    if (is_whole && !setup_.stretch.has_middle_of(file->id)) return {};
    const std::vector<PieceMaker> makers = is_whole
                                               ? std::vector<PieceMaker>{std::bind_front(
                                                     make_whole_piece, file, selection_, reference)}
                                               : indexed_pieces(file, runs, reference);
    const auto decoding_by =
        std::bind_front(&Decodings::threaded, &decodings_, file, reference.needs);
    const std::optional<Decoding> threaded = decoding_by(decodings_.threads_for_each(runs.size()));
    const double rate = decodings_.gpu_rate(*file);
    Pieces pieces;
    for (std::size_t i = 0; i < makers.size(); ++i) {
      pieces.push_back(makers[i](threaded));
      if (rate == 0) continue;
      pieces.back() = make_movable(
          std::move(pieces.back()),
          {.make = makers[i],
           .decoding_on = std::bind_front(&Decodings::on_a_gpu, &decodings_, file, reference.needs),
           .decoding_by = decoding_by,
           .gpu_rate = rate,
           .frames = is_whole ? 0 : runs[i].end - runs[i].first,
           .bytes = is_whole ? file->input().size : 0});
    }
    return pieces;
  }

  SourceSetup setup_;
  Selection selection_;
  Decodings decodings_;
};

HEADRACE_SOURCE(Video);

}  // namespace
}  // namespace headrace::video
