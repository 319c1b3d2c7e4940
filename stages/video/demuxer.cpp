#include "stages/video/demuxer.hpp"

extern "C" {
#include <libavutil/display.h>
#include <libavutil/opt.h>
#include <libavutil/parseutils.h>
}

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "headrace/error.hpp"
#include "headrace/io/reading_time.hpp"
#include "stages/video/container_end.hpp"
#include "stages/video/holes.hpp"

namespace headrace::video {
namespace {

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

bool is_a_still(const AVStream& stream) {
  constexpr int pictures = AV_DISPOSITION_STILL_IMAGE | AV_DISPOSITION_TIMED_THUMBNAILS;
  if (stream.nb_frames == 1 || (stream.disposition & pictures) != 0) return true;
  // Matroska has no count of frames, but its writers tag each track with its length.
  const AVDictionaryEntry* const tag =
      av_dict_get(stream.metadata, "DURATION", nullptr, AV_DICT_IGNORE_SUFFIX);
  std::int64_t length = 0;
  return tag != nullptr && av_parse_time(&length, tag->value, /*duration=*/1) == 0 &&
         stream.avg_frame_rate.num > 0 &&
         static_cast<double>(length) * av_q2d(stream.avg_frame_rate) < 1.9 * AV_TIME_BASE;
}

/// The ffmpeg program takes the stream with the highest of these scores, and the first of equals.
/// A stream of one picture comes last here, however large it is.
std::pair<bool, std::int64_t> score_of(const AVStream& stream) {
  const bool has_packets = (stream.event_flags & AVSTREAM_EVENT_FLAG_NEW_PACKETS) != 0;
  const bool is_default = (stream.disposition & AV_DISPOSITION_DEFAULT) != 0;
  return {!is_a_still(stream), (std::int64_t{stream.codecpar->width} * stream.codecpar->height) +
                                   (has_packets ? 100'000'000 : 0) + (is_default ? 5'000'000 : 0)};
}

}  // namespace

Demuxer::Demuxer(const Input& input, int known_stream)
    : input_(&input), format_(open_container(input)) {
  // The probe replaces a container's tags with the stream's, even where the stream has none.
  std::vector<DisplayTags> declared;
  for (const AVStream* const stream : std::span(format_->streams, format_->nb_streams))
    declared.push_back(DisplayTags::of(*stream->codecpar));
  // A Y4M header says all that there is to know, and a probe would read many megabytes.
  const bool has_complained =
      known_stream < 0 && container() != "yuv4mpegpipe" && probe_streams(*format_);
  // The probe keeps the packets that it has read, but only the log tells of a loss among them.
  if (has_complained && container().starts_with("matroska")) unprobed_ = open_container(input);
  choose_stream(known_stream);
  if (std::cmp_less(stream_->index, declared.size())) container_tags_ = declared[stream_->index];
  container_tags_.aspect = stream_->sample_aspect_ratio;

  if (!can_seek_exactly()) {
    timeline_.emplace(stream_->time_base,
                      std::llround(seconds_per_frame() / av_q2d(stream_->time_base)),
                      (format_->iformat->flags & AVFMT_TS_DISCONT) != 0);
  }
  if (container() == "flv") flv_.emplace(input);
  if (container() == "mpegts") {
    std::int64_t stride = 0;
    av_opt_get_int(format_.get(), "ts_packetsize", AV_OPT_SEARCH_CHILDREN, &stride);
    transport_.emplace(input, stream_->id, stride);
  }
}

void Demuxer::choose_stream(int known_stream) {
  const std::span streams(format_->streams, format_->nb_streams);
  for (AVStream* const stream : streams) {
    const bool will_do = stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
                         (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0 &&
                         (known_stream < 0 || stream->index == known_stream);
    if (will_do && (stream_ == nullptr || score_of(*stream) > score_of(*stream_))) stream_ = stream;
  }
  if (stream_ == nullptr) throw InputError("has no video stream");
  for (AVStream* const stream : streams) {
    const bool is_watched =
        container() == "mpegts" && stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO;
    if (stream != stream_ && !is_watched) stream->discard = AVDISCARD_ALL;
  }
}

const AVStream* Demuxer::listen(std::function<void(const AVPacket&)> take) {
  take_sound_ = std::move(take);
  sound_stream_ =
      av_find_best_stream(format_.get(), AVMEDIA_TYPE_AUDIO, -1, stream_->index, nullptr, 0);
  // These containers have no header that lists and describes all their tracks.
  if (sound_stream_ < 0 && (transport_ || flv_ || container() == "mpeg"))
    late_sound_ = LateSound::of(*input_);
  for (AVStream* const stream : std::span(format_->streams, format_->nb_streams)) {
    if (is_the_sound(*stream)) stream->discard = AVDISCARD_DEFAULT;
  }
  return sound_stream_ < 0 ? late_sound_.stream : format_->streams[sound_stream_];
}

// A track that turns up late may get another index in each opening of the file.
bool Demuxer::is_the_sound(const AVStream& stream) const {
  if (late_sound_.stream == nullptr) return stream.index == sound_stream_;
  return stream.codecpar->codec_type == AVMEDIA_TYPE_AUDIO && stream.id == late_sound_.stream->id;
}

Demuxer::Read Demuxer::read(AVPacket& packet) {
  const LoggedError logged;
  const ReadingTime reading;
  Read got;
  do {
    av_packet_unref(&packet);
    got.status = av_read_frame(&reader(), &packet);
    if (got.status >= 0 && is_the_sound(*reader().streams[packet.stream_index]))
      take_sound_(packet);
    if (got.status >= 0 && transport_) note_track_of(packet);
  } while (got.status >= 0 && packet.stream_index != stream_->index);

  const bool is_end = got.status < 0;
  if (flv_ && (is_end || packet.pos >= 0) &&
      flv_->breaks_before(is_end ? std::nullopt : std::optional(packet.pos))) {
    got.loss = "part of the file is garbled";
  }
  // Where there is a parser it logs too, and complains of a stream that was merely joined midway.
  if (!can_seek_exactly()) return got;
  // Matroska's reader goes on at the next sound cluster. A cut harms no packet before it.
  const bool has_skipped = !is_mp4() && logged.is_of_the_container() &&
                           !logged.text().starts_with("File ended prematurely");
  if (has_skipped) got.loss = logged.text();
  if (!has_skipped || is_end) got.complaint = logged.text();
  if (is_end || has_skipped) return got;

  has_changed_header_ |= changes_the_header(packet, *stream_->codecpar);
  const bool is_cut_off = (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
  if (!is_cut_off && !has_changed_header_ && has_a_garbled_start(*stream_->codecpar, packet))
    got.loss = "the start of a packet is garbled";
  return got;
}

void Demuxer::note_track_of(const AVPacket& packet) {
  if (packet.pos < 0 ||
      reader().streams[packet.stream_index]->codecpar->codec_type != AVMEDIA_TYPE_VIDEO)
    return;
  auto& [first, last] =
      tracks_.try_emplace(packet.stream_index, packet.pos, packet.pos).first->second;
  last = std::max(last, packet.pos);
}

bool Demuxer::has_a_track_apart() const {
  const auto own = tracks_.find(stream_->index);
  return own != tracks_.end() && std::ranges::any_of(tracks_, [own](const auto& other) {
           const auto [first, last] = other.second;
           return first < last && (first > own->second.second || last < own->second.first);
         });
}

AVPacket* Demuxer::next() {
  const std::optional<Read> waiting = std::exchange(ahead_, std::nullopt);
  if (waiting) std::swap(packet_, packet_ahead_);
  const auto [status, complaint, loss] = waiting ? *waiting : read(*packet_);
  if (status >= 0) {
    set_number(*packet_, ++packets_);
    end_of_packet_ = packet_->pos + packet_->size;
  }
  damage_ = status >= 0 ? examine_packet(complaint) : damage_at_end(status, complaint);
  // A loss is laid on the packet before it, if there is one, and spreads from there.
  if (damage_.empty() && !waiting) damage_ = loss;
  if (status >= 0 && has_framed_packets()) {
    const Read& following = ahead_.emplace(read(*packet_ahead_));
    if (damage_.empty()) damage_ = following.loss;
  }
  is_at_end_ = status < 0;
  has_met_damage_ |= !damage_.empty();
  return status >= 0 ? packet_.get() : nullptr;
}

std::string Demuxer::examine_packet(const std::string& logged) {
  const Timeline::Step step = timeline_ ? timeline_->place(*packet_) : Timeline::Step::even;
  const bool is_flagged = (packet_->flags & AV_PKT_FLAG_CORRUPT) != 0;
  packet_->flags &= ~AV_PKT_FLAG_CORRUPT;
  if (transport_) return transport_->check(*packet_, step);
  if (is_flagged && lacks_listed_packets()) return damage_at_end(AVERROR_EOF, "");
  return is_flagged && logged.empty() ? "a packet is incomplete" : logged;
}

std::string Demuxer::damage_at_end(int status, const std::string& logged) const {
  if (lacks_listed_packets()) {
    return fmt::format("it is cut short, and declares {} frames",
                       avformat_index_get_entries_count(stream_));
  }
  if (has_a_track_apart())
    return "a part of its video is in another track, which is not read; split the file where the "
           "recordings were joined";
  if (!logged.empty()) return logged;
  if (is_cut_short(*input_, container(), end_of_packet_)) return "it is cut short";
  return status != AVERROR_EOF ? error_text(status) : "";
}

// An MP4's index is exact, unlike the frame count in any header.
bool Demuxer::lacks_listed_packets() const {
  return is_mp4() && !has_sought_ && packets_ < avformat_index_get_entries_count(stream_);
}

void Demuxer::seek(std::int64_t pts) {
  const LoggedError ignored;
  ahead_.reset();
  has_sought_ |= av_seek_frame(&reader(), stream_->index, pts, AVSEEK_FLAG_BACKWARD) >= 0;
}

bool Demuxer::is_mp4() const { return container().starts_with("mov"); }

bool Demuxer::can_seek_exactly() const { return is_mp4() || container().starts_with("matroska"); }

bool Demuxer::may_start_inside_a_frame() const {
  constexpr std::array unframed{"mpeg", "mpegvideo", "h264", "hevc", "m4v", "vc1"};
  return std::ranges::count(unframed, container()) > 0 ||
         (transport_ && stream_->codecpar->codec_id == AV_CODEC_ID_MPEG2VIDEO);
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

double Demuxer::seconds_at(std::int64_t pts, AVRational tick) const {
  const std::int64_t start = format_->start_time == AV_NOPTS_VALUE ? 0 : format_->start_time;
  return static_cast<double>(pts - av_rescale_q(start, {1, AV_TIME_BASE}, tick)) * tick.num /
         tick.den;
}

std::int64_t Demuxer::pts_at(double seconds) const {
  return std::llround((seconds - seconds_at(0)) / av_q2d(stream_->time_base));
}

double Demuxer::declared_seconds() const {
  if (stream_->duration > 0)
    return static_cast<double>(stream_->duration) * av_q2d(stream_->time_base);
  return static_cast<double>(std::max<std::int64_t>(format_->duration, 0)) / AV_TIME_BASE;
}

double Demuxer::seconds_per_frame() const {
  AVRational rate = av_guess_frame_rate(format_.get(), stream_, nullptr);
  if (rate.num <= 0) rate = stream_->avg_frame_rate;
  return rate.num > 0 && rate.den > 0 ? av_q2d(av_inv_q(rate)) : 1.0 / 25;
}

}  // namespace headrace::video
