extern "C" {
#include <libavutil/imgutils.h>
}

#include <algorithm>

#include "pipeline/io/empty_piece.hpp"
#include "pipeline/io/surveying_source.hpp"
#include "stages/video/cpu_decoder.hpp"
#include "stages/video/indexed_piece.hpp"
#include "stages/video/mapped_piece.hpp"
#include "stages/video/nvdec_decoder.hpp"
#include "stages/video/whole_piece.hpp"

namespace headrace::video {
namespace {

/// 16 references, the frames that wait to be shown, and motion vectors.
constexpr std::uint64_t frames_per_decoder = 24;
constexpr std::uint64_t frames_per_decoder_thread = 3;
/// FFmpeg's own limit.
constexpr std::size_t most_decoder_threads = 16;
/// An engine is idle while its session's last picture is handed over, unless it has others.
constexpr std::size_t sessions_per_engine = 2;
/// What to expect of one session while others are at work, for large frames and for small ones.
constexpr double session_pixel_rate = 0.9e9;
constexpr double session_frame_rate = 2000;
/// The driver takes a session's surfaces by itself, about a third of this at 1080p.
constexpr std::uint64_t gpu_bytes_per_session = 256 << 20;
/// A piece seeks, and opens a decoder of its own, so it should be worth many chunks.
constexpr std::uint64_t chunks_per_piece = 16;

class Video final : public SurveyingSource {
 public:
  static constexpr bool keeps_to_stretch = true;

  static Declaration declare() {
    std::vector<Option> options = Selection::options();
    options.push_back(
        {.name = "decoder",
         .type = OptionType::choice,
         .description = "With a GPU: `auto` takes NVDEC where it gives the very same pixels as the "
                        "CPU. With `--device cuda`, `nvdec` also takes it for MPEG-2 and MPEG-4 "
                        "part 2, whose levels may then differ a little.",
         .fallback = "auto",
         .choices = {"auto", "cpu", "nvdec"}});
    return {.type = "video",
            .summary = "Gives the frames of each input's first video stream, in display order.",
            .emits = Kind::frames,
            .extensions = {"3gp",  "264", "265",  "asf", "avi", "dv",  "flv",  "h264", "h265",
                           "hevc", "ivf", "m2ts", "m2v", "m4v", "mkv", "mov",  "mp4",  "mpeg",
                           "mpg",  "mts", "mxf",  "ogv", "ts",  "vob", "webm", "wmv",  "y4m"},
            .options = options,
            .check = Selection::check};
  }

  static Size first_size(const Input& input, const Value& /*options*/) {
    const Demuxer demuxer(input);
    return displayed_size(*demuxer.stream().codecpar, demuxer.turn());
  }

  explicit Video(const SourceSetup& setup)
      : SurveyingSource(setup), setup_(setup), selection_(setup.options) {}

  [[nodiscard]] std::size_t sessions() const override { return setup_.threads; }

  std::size_t add_device(Device& device) override {
    std::unique_ptr<Nvdec> nvdec =
        setup_.options["decoder"] != "cpu" ? Nvdec::open(device) : nullptr;
    const std::size_t engines = nvdec ? nvdec->engines() : 0;
    const std::scoped_lock lock(mutex_);
    nvdecs_[&device] = std::move(nvdec);
    return std::min<std::uint64_t>(sessions_per_engine * engines,
                                   device.free_memory() / gpu_bytes_per_session);
  }

 private:
  [[nodiscard]] Pieces split(InputId id) const override {
    Demuxer demuxer(setup_.inputs[id]);
    const auto file = std::make_shared<VideoFile>(
        VideoFile{.id = id,
                  .setup = &setup_,
                  .stream = demuxer.stream().index,
                  .codec = CodecParameters(allocated(avcodec_parameters_alloc())),
                  .time_base = demuxer.stream().time_base,
                  .turn = demuxer.turn(),
                  .seconds_per_frame = demuxer.seconds_per_frame()});
    if (avcodec_parameters_copy(file->codec.get(), demuxer.stream().codecpar) < 0)
      throw std::bad_alloc();

    Pieces pieces = pieces_of(file, demuxer);
    if (!setup_.stretch.has_all_of(id))
      pieces.push_front(make_survey_piece(id, file->index.size()));
    return pieces;
  }

  /// Fills in the file's index, if it can be split.
  [[nodiscard]] Pieces pieces_of(const std::shared_ptr<VideoFile>& file, Demuxer& demuxer) const {
    if (const std::optional<RawLayout> layout = find_raw_layout(*file)) {
      file->index = index_of(*layout, demuxer, selection_);
      return make_mapped_pieces(file, *layout);
    }
    const Decoding reference = on_the_cpu(*file, 1);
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
    const std::optional<Decoding> threaded = with_threads(*file, reference.needs, runs.size());
    const double rate = gpu_rate(*file);
    Pieces pieces;
    for (std::size_t i = 0; i < makers.size(); ++i) {
      pieces.push_back(makers[i](threaded));
      if (rate == 0) continue;
      pieces.back() = make_movable(
          std::move(pieces.back()),
          {.make = makers[i],
           .decoding_on = std::bind_front(&Video::on_a_gpu, this, file, reference.needs),
           .gpu_rate = rate,
           .frames = is_whole ? 0 : runs[i].end - runs[i].first,
           .bytes = is_whole ? file->input().size : 0});
    }
    return pieces;
  }

  /// Which frames a GPU decodes depends on timing unless it decodes them all, so only then may
  /// they differ from the CPU's.
  [[nodiscard]] std::optional<cudaVideoCodec> nvdec_codec(const VideoFile& file) const {
    if (setup_.has_gpu == nullptr || setup_.options["decoder"] == "cpu") return std::nullopt;
    return Nvdec::codec_for(*file.codec,
                            setup_.only_on_gpus && setup_.options["decoder"] == "nvdec");
  }

  [[nodiscard]] double gpu_rate(const VideoFile& file) const {
    if (!nvdec_codec(file)) return 0;
    // The engine counts only the frames that are selected.
    const auto wanted =
        static_cast<double>(std::ranges::count_if(file.index, &IndexedFrame::is_wanted));
    return std::min(session_pixel_rate,
                    session_frame_rate * static_cast<double>(file.size().pixels())) *
           (wanted + 1) / static_cast<double>(file.index.size() + 1);
  }

  [[nodiscard]] std::optional<Decoding> on_a_gpu(const std::shared_ptr<const VideoFile>& file,
                                                 const Needs& needs, Device& device) const {
    const std::scoped_lock lock(mutex_);
    Nvdec* const nvdec = nvdecs_.at(&device).get();
    const std::optional<cudaVideoCodec> codec = nvdec_codec(*file);
    if (!codec || !nvdec->can_decode(*codec, *file->codec)) return std::nullopt;
    return Decoding{[nvdec, codec = *codec](const VideoFile& of) {
                      return make_nvdec_decoder(of, *nvdec, codec);
                    },
                    needs};
  }

  static std::uint64_t frame_bytes(const VideoFile& file) {
    const LoggedError ignored;
    const AVCodecParameters& codec = *file.codec;
    const int bytes =
        av_image_get_buffer_size(AVPixelFormat(codec.format), codec.width, codec.height, 1);
    return std::max<std::uint64_t>(std::max(bytes, 0), file.size().pixels());
  }

  /// Throws InputError if the frames are too large.
  [[nodiscard]] Decoding on_the_cpu(const VideoFile& file, std::size_t threads) const {
    const std::uint64_t frames = frames_per_decoder + (frames_per_decoder_thread * (threads - 1));
    Needs needs = setup_.needs_for(file.size(), frames * frame_bytes(file));
    // A chunk holds on to all the planes of a decoder's frame, whichever are read.
    needs.chunk_memory =
        std::min(needs.chunk_memory + frame_bytes(file), setup_.memory - needs.memory);
    return {[threads](const VideoFile& of) { return make_cpu_decoder(of, threads); }, needs};
  }

  /// A decoder with threads of its own, if the run has too few pieces for its workers.
  [[nodiscard]] std::optional<Decoding> with_threads(const VideoFile& file, const Needs& reference,
                                                     std::size_t pieces) const {
    const std::size_t cores =
        setup_.threads /
        (setup_.is_read_in_order ? 1 : (setup_.stretch.end() - setup_.stretch.first()) * pieces);
    const std::uint64_t spare = (setup_.memory - reference.memory - reference.chunk_memory) / 2;
    const std::size_t threads =
        std::min<std::uint64_t>({cores + 1, most_decoder_threads,
                                 spare / (frames_per_decoder_thread * frame_bytes(file) + 1)});
    return cores > 1 && threads > 1 ? std::optional(on_the_cpu(file, threads)) : std::nullopt;
  }

  SourceSetup setup_;
  Selection selection_;
  mutable std::mutex mutex_;
  /// Null for a GPU that has no decoder.
  std::map<const Device*, std::unique_ptr<Nvdec>> nvdecs_;
};

HEADRACE_SOURCE(Video);

}  // namespace
}  // namespace headrace::video
