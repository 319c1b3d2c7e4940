#include "stages/video/demuxer.hpp"

extern "C" {
#include <libavutil/display.h>
}

#include <fmt/core.h>

#include <cmath>
#include <span>
#include <vector>

#include "headrace/error.hpp"
#include "headrace/parts/input_stream.hpp"
#include "pipeline/timing/stopwatch.hpp"
#include "stages/video/container_end.hpp"

namespace headrace::video {
namespace {

// Only real containers. Otherwise a playlist or a concat list would have FFmpeg open other files,
// and a text file would decode as pictures of its text.
constexpr const char* containers =
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,nut,dv,rm,ivf,obu,yuv4mpegpipe,gif,h264,hevc,m4v,"
    "mpegvideo,vc1";

FormatContext open_container(const Input& input) {
  if (input.type != Input::Type::file) throw InputError("is a pipe; video must be in a file");
  // This also has plain words for a missing or forbidden file.
  if (size_of(open_input(input).get()) == 0) throw InputError("is empty");

  AVDictionary* options = nullptr;
  av_dict_set(&options, "protocol_whitelist", "file", 0);
  av_dict_set(&options, "format_whitelist", containers, 0);
  const LoggedError logged;
  AVFormatContext* format = nullptr;
  // Without the prefix, a name with a colon would be taken for a protocol.
  const int status =
      avformat_open_input(&format, ("file:" + input.path).c_str(), nullptr, &options);
  av_dict_free(&options);
  if (status >= 0) return FormatContext(format);
  if (logged.text().find("whitelist") != std::string::npos) throw InputError("is not a video file");
  if (logged.text() == "moov atom not found")
    throw InputError("has no MP4 index, so it is cut short or is not a video file");
  throw InputError("cannot be opened as video: " +
                   (logged.text().empty() ? error_text(status) : logged.text()));
}

void probe_streams(AVFormatContext& format) {
  std::vector<AVDictionary*> options(format.nb_streams);
  for (AVDictionary*& each : options) av_dict_set_int(&each, "max_pixels", most_pixels, 0);
  const LoggedError of_the_trial_decoder;
  avformat_find_stream_info(&format, options.empty() ? nullptr : options.data());
  for (AVDictionary*& each : options) av_dict_free(&each);
}

const std::uint8_t* display_matrix(const AVStream& stream) {
#if LIBAVCODEC_VERSION_MAJOR >= 61 || \
    (LIBAVCODEC_VERSION_MAJOR == 60 && LIBAVCODEC_VERSION_MINOR >= 30)
  const AVPacketSideData* const side =
      av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data,
                              AV_PKT_DATA_DISPLAYMATRIX);
  return side != nullptr ? side->data : nullptr;
#else
  return av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
}

}  // namespace

Demuxer::Demuxer(const Input& input, int known_stream)
    : input_(&input), format_(open_container(input)) {
  // A Y4M header says all that there is to know, and a probe would read many megabytes.
  if (known_stream < 0 && std::string_view(format_->iformat->name) != "yuv4mpegpipe")
    probe_streams(*format_);
  choose_stream(known_stream);
}

void Demuxer::choose_stream(int known_stream) {
  for (AVStream* const stream : std::span(format_->streams, format_->nb_streams)) {
    const bool is_video = stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
                          (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
    if (stream_ == nullptr && is_video && stream->index >= known_stream) {
      stream_ = stream;
    } else {
      stream->discard = AVDISCARD_ALL;
    }
  }
  if (stream_ == nullptr) throw InputError("has no video stream");
}

AVPacket* Demuxer::next() {
  const LoggedError logged;
  int status = 0;
  do {
    const ReadingTime reading;
    av_packet_unref(packet_.get());
    status = av_read_frame(format_.get(), packet_.get());
  } while (status >= 0 && packet_->stream_index != stream_->index);

  if (status >= 0) ++packets_;
  const bool is_short = status < 0 || (packet_->flags & AV_PKT_FLAG_CORRUPT) != 0;
  // An MP4's index is exact, unlike the frame count in any header.
  const int listed = avformat_index_get_entries_count(stream_);
  if (is_short && is_mp4() && !has_sought_ && packets_ < listed) {
    note_damage(fmt::format("it is cut short, and declares {} frames", listed));
  }
  // Where there is a parser it logs too, and complains of a stream that was merely joined midway.
  if (can_seek_exactly() && !logged.text().empty()) note_damage(logged.text());
  // In MPEG-TS the flag also marks the joints of whole segments, so there the decoder must tell.
  const std::string_view format = format_->iformat->name;
  if (status >= 0 && is_short && format != "mpegts") note_damage("a packet is incomplete");
  if (status >= 0) end_of_packet_ = packet_->pos + packet_->size;
  if (status < 0 && (is_cut_short(*input_, format) ||
                     (format == "yuv4mpegpipe" && end_of_packet_ < avio_size(format_->pb)))) {
    note_damage("it is cut short");
  }
  if (status < 0 && status != AVERROR_EOF) note_damage(error_text(status));
  return status >= 0 ? packet_.get() : nullptr;
}

void Demuxer::note_damage(const std::string& what) {
  if (damage_.empty()) damage_ = what;
}

void Demuxer::seek(std::int64_t pts) {
  const LoggedError ignored;
  has_sought_ |= av_seek_frame(format_.get(), stream_->index, pts, AVSEEK_FLAG_BACKWARD) >= 0;
}

bool Demuxer::is_mp4() const { return std::string_view(format_->iformat->name).starts_with("mov"); }

bool Demuxer::can_seek_exactly() const {
  return is_mp4() || std::string_view(format_->iformat->name).starts_with("matroska");
}

// The stored pixel (p, q) is displayed at (ap + cq, bp + dq).
kernels::Turn Demuxer::turn() const {
  const auto* const matrix = reinterpret_cast<const std::int32_t*>(display_matrix(*stream_));
  if (matrix == nullptr) return {};
  const double angle = std::abs(av_display_rotation_get(matrix));
  const auto [a, b, c, d] = std::array{matrix[0], matrix[1], matrix[3], matrix[4]};
  if (std::abs(angle - 90) < 1) return {.swapped = true, .mirrored_x = b < 0, .mirrored_y = c < 0};
  if (angle < 1 || angle > 179) return {.mirrored_x = a < 0, .mirrored_y = d < 0};
  return {};
}

double Demuxer::seconds_at(std::int64_t pts) const {
  const std::int64_t start = format_->start_time == AV_NOPTS_VALUE ? 0 : format_->start_time;
  const AVRational tick = stream_->time_base;
  return static_cast<double>(pts - av_rescale_q(start, {1, AV_TIME_BASE}, tick)) * tick.num /
         tick.den;
}

double Demuxer::seconds_per_frame() const {
  AVRational rate = av_guess_frame_rate(format_.get(), stream_, nullptr);
  if (rate.num <= 0) rate = stream_->avg_frame_rate;
  return rate.num > 0 && rate.den > 0 ? av_q2d(av_inv_q(rate)) : 1.0 / 25;
}

}  // namespace headrace::video
