extern "C" {
#include <libavutil/imgutils.h>
}

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/error.hpp"
#include "pipeline/io/surveying_source.hpp"
#include "stages/video/video_piece.hpp"

namespace headrace::video {
namespace {

/// 16 references, the frames that wait to be shown or are on their way, and motion vectors.
constexpr std::uint64_t frames_per_decoder = 24;
/// A piece opens the file and a decoder of its own, so it should be worth many chunks.
constexpr std::uint64_t chunks_per_piece = 16;
/// Opening a file takes time in proportion to its length, so a long one gets longer pieces.
constexpr std::uint64_t most_pieces = 256;

class Video final : public SurveyingSource {
 public:
  static Declaration declare() {
    return {.type = "video",
            .summary = "Gives the frames of each input's first video stream, in display order.",
            .emits = Kind::frames,
            .extensions = {"3gp",  "264", "265",  "asf", "avi", "dv",  "flv",  "h264", "h265",
                           "hevc", "ivf", "m2ts", "m2v", "m4v", "mkv", "mov",  "mp4",  "mpeg",
                           "mpg",  "mts", "mxf",  "ogv", "ts",  "vob", "webm", "wmv",  "y4m"},
            .options = Selection::options()};
  }

  explicit Video(const SourceSetup& setup)
      : SurveyingSource(setup), setup_(setup), selection_(setup.options) {}

 private:
  [[nodiscard]] Pieces split(InputId id) const override {
    Demuxer demuxer(setup_.inputs[id]);
    const AVCodecParameters& codec = *demuxer.stream().codecpar;
    const auto file = std::make_shared<VideoFile>(
        VideoFile{.id = id,
                  .input = &setup_.inputs[id],
                  .stream = demuxer.stream().index,
                  .codec = CodecParameters(allocated(avcodec_parameters_alloc())),
                  .is_sideways = demuxer.is_sideways(),
                  .decoder_bytes = decoder_bytes(codec)});
    if (avcodec_parameters_copy(file->codec.get(), &codec) < 0) throw std::bad_alloc();

    Pieces pieces;
    file->index = scan_packets(demuxer, selection_, setup_.stop);
    if (file->index.empty()) {
      pieces.push_back(make_whole_piece(file, selection_));
      return pieces;
    }
    const std::uint64_t least_frames =
        std::max(chunks_per_piece * setup_.piece_bytes / std::max(1, codec.width * codec.height),
                 file->index.size() / most_pieces);
    for (const FrameRun& run : cut_into_runs(file->index, least_frames)) {
      pieces.push_back(make_indexed_piece(file, run));
    }
    return pieces;
  }

  /// Throws InputError if the frames are too large.
  [[nodiscard]] std::uint64_t decoder_bytes(const AVCodecParameters& codec) const {
    const std::int64_t pixels = std::int64_t{codec.width} * codec.height;
    if (pixels > most_pixels) {
      throw InputError(fmt::format("has frames of {}x{}, and the limit is {} pixels", codec.width,
                                   codec.height, most_pixels));
    }
    const LoggedError ignored;
    const std::int64_t frame_bytes =
        av_image_get_buffer_size(AVPixelFormat(codec.format), codec.width, codec.height, 1);
    const std::uint64_t bytes = frames_per_decoder * std::max(frame_bytes, pixels);
    if (bytes > setup_.memory) {
      throw InputError(fmt::format(
          "needs {} MiB to decode, and the budget leaves {} MiB for that; raise --memory",
          (bytes >> 20) + 1, setup_.memory >> 20));
    }
    return bytes;
  }

  SourceSetup setup_;
  Selection selection_;
};

HEADRACE_SOURCE(Video);

}  // namespace
}  // namespace headrace::video
