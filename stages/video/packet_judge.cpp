#include "stages/video/packet_judge.hpp"

#include <algorithm>
#include <utility>

#include "stages/video/nal_units.hpp"

namespace headrace::video {
namespace {

using Verdict = PacketJudge::Verdict;

/// Whether an H.264 SEI unit starts with a recovery point that is exact at once. Its payload opens
/// with recovery_frame_cnt, in which a 1 bit means 0, and then exact_match_flag.
bool is_exact_recovery_point(Bytes unit) {
  constexpr std::uint8_t recovery_point = 6;
  return unit.size() > 3 && unit[1] == recovery_point && (unit[3] & 0xC0) == 0xC0;
}

struct Unit {
  bool is_picture;
  bool is_entry;
  bool is_parameter_set;
  /// Where one HEVC stream was joined to another, some of the pictures are not shown.
  bool is_splice;
};

Unit h264_unit(Bytes unit) {
  const int type = unit[0] & 0x1F;
  return {.is_picture = type >= 1 && type <= 5,
          .is_entry = type == 5 || (type == 6 && is_exact_recovery_point(unit)),
          .is_parameter_set = type == 7 || type == 8,
          .is_splice = false};
}

Unit hevc_unit(Bytes unit) {
  const int type = (unit[0] >> 1) & 0x3F;
  return {.is_picture = type < 32,
          .is_entry = type >= 19 && type <= 21,
          .is_parameter_set = type >= 32 && type <= 34,
          .is_splice = (type >= 16 && type <= 18) || type == 36};
}

/// A VP9 superframe holds one shown frame. A lone frame starts with 2 marker bits, 2 of profile
/// (and a third in profile 3), show_existing_frame, frame_type and show_frame.
bool vp9_shows_a_frame(Bytes data) {
  if ((data.back() & 0xE0) == 0xC0) return true;
  const int flags = data[0] << ((data[0] & 0x30) == 0x30 ? 1 : 0);
  return (flags & 0x0A) != 0;
}

}  // namespace

PacketJudge::PacketJudge(const AVCodecParameters& codec)
    : codec_(codec.codec_id),
      header_(codec.extradata, codec.extradata_size),
      is_progressive_(codec.field_order == AV_FIELD_PROGRESSIVE ||
                      codec.field_order == AV_FIELD_UNKNOWN) {
  // FFmpeg decodes 4:4:4 H.264 by the encoder's version, which only the first packet gives.
  if (codec_ != AV_CODEC_ID_H264 || codec.profile != h264_high_444)
    length_bytes_ = nal_length_bytes(codec);
  if (length_bytes_ > 0) {
    parser_.reset(allocated(av_parser_init(codec_)));
    parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
    context_.reset(allocated(avcodec_alloc_context3(nullptr)));
    if (avcodec_parameters_to_context(context_.get(), &codec) < 0) throw std::bad_alloc();
  }
}

Verdict PacketJudge::judge(const AVPacket& packet) {
  const Bytes data(packet.data, packet.size);
  // An interlaced packet may be half a frame, and side data may bring a new header.
  if (data.empty() || !is_progressive_ ||
      av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr) {
    return Verdict::unknown;
  }
  const bool is_key = (packet.flags & AV_PKT_FLAG_KEY) != 0;
  switch (codec_) {
    case AV_CODEC_ID_H264:
    case AV_CODEC_ID_HEVC:
      if (length_bytes_ == 0 || !is_timed_in_display_order(packet)) return Verdict::unknown;
      return judge_nal_units(data, is_key);
    case AV_CODEC_ID_VP8:  // Bit 4 is show_frame, and bit 0 is clear in a key frame.
      if ((data[0] & 0x10) == 0) return Verdict::no_frame;
      return is_key && (data[0] & 1) == 0 ? Verdict::entry : Verdict::frame;
    case AV_CODEC_ID_VP9:
      if (!vp9_shows_a_frame(data)) return Verdict::no_frame;
      return is_key ? Verdict::entry : Verdict::frame;
    case AV_CODEC_ID_PRORES:
    case AV_CODEC_ID_RAWVIDEO:
      return Verdict::entry;
    default:
      return Verdict::unknown;
  }
}

// A stream that was copied in from AVI, or from a bare file, has times in the order of decoding.
bool PacketJudge::is_timed_in_display_order(const AVPacket& packet) {
  const LoggedError ignored;
  std::uint8_t* parsed = nullptr;
  int parsed_size = 0;
  av_parser_parse2(parser_.get(), context_.get(), &parsed, &parsed_size, packet.data, packet.size,
                   packet.pts, packet.dts, packet.pos);
  const int place = parser_->output_picture_number;
  const bool is_shown_later = place > std::exchange(last_place_, place);
  const bool is_timed_later = packet.pts > std::exchange(last_pts_, packet.pts);
  // The stream's own count may start again at a key frame.
  return (packet.flags & AV_PKT_FLAG_KEY) != 0 || is_shown_later == is_timed_later;
}

Verdict PacketJudge::judge_nal_units(Bytes data, bool is_key) {
  const bool is_h264 = codec_ == AV_CODEC_ID_H264;
  bool has_picture = false;
  bool is_entry = false;
  while (data.size() > length_bytes_) {
    const Bytes unit = take_nal_unit(data, length_bytes_);
    if (unit.empty()) return Verdict::unknown;
    const Unit role = is_h264 ? h264_unit(unit) : hevc_unit(unit);
    // A decoder that starts later would lack parameter sets that only the stream holds.
    if (role.is_splice || (role.is_parameter_set && !is_in_header(unit))) return Verdict::unknown;
    has_picture |= role.is_picture;
    is_entry |= role.is_entry;
  }
  if (!has_picture) return Verdict::unknown;
  return is_key && is_entry ? Verdict::entry : Verdict::frame;
}

bool PacketJudge::is_in_header(Bytes unit) const {
  return !std::ranges::search(header_, unit).empty();
}

}  // namespace headrace::video
