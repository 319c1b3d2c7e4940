#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "headrace/data/input.hpp"
#include "stages/video/container.hpp"
#include "stages/video/display.hpp"
#include "stages/video/flv_check.hpp"
#include "stages/video/timeline.hpp"
#include "stages/video/transport_check.hpp"

namespace headrace::video {

/// Reads the packets of a local file's main video stream. Cover art does not count as video.
class Demuxer {
 public:
  /// Throws InputError. With a `known_stream` it trusts the container's header, and does not
  /// decode the first frames to learn more.
  explicit Demuxer(const Input& input, int known_stream = -1);

  /// The next packet, or null at the end.
  AVPacket* next();

  /// Goes to the key frame at `pts`, or to some earlier one.
  void seek(std::int64_t pts);

  /// Chooses the sound that belongs to the video, and returns its stream, or null if there is none.
  /// From then on next() gives `take` each packet of that stream which it passes.
  const AVStream* listen(std::function<void(const AVPacket&)> take);
  /// The seconds by which joints have moved the time of the last packet.
  [[nodiscard]] double joint_seconds() const {
    return timeline_ ? static_cast<double>(timeline_->offset()) * av_q2d(stream_->time_base) : 0;
  }

  /// What the last call of next() found wrong with its packet, or with the end of the file, or "".
  /// A packet behind which data has been lost counts as damaged, since the loss may begin in it.
  [[nodiscard]] const std::string& damage() const { return damage_; }
  /// Whether the last call of next() met the end of the file.
  [[nodiscard]] bool is_at_end() const { return is_at_end_; }
  /// Whether any call of next() has found damage.
  [[nodiscard]] bool has_met_damage() const { return has_met_damage_; }

  [[nodiscard]] const AVStream& stream() const { return *stream_; }
  /// Whether every packet has its own time in the container, by which it can be found again.
  [[nodiscard]] bool can_seek_exactly() const;
  /// Whether its findings hold even before the first key frame, as they do not in a broadcast.
  [[nodiscard]] bool has_framed_packets() const { return flv_ || can_seek_exactly(); }
  /// Whether the first packet may be the tail of a frame, whatever its flags say.
  [[nodiscard]] bool may_start_inside_a_frame() const;
  /// The quarter turns and the mirroring that the file asks for. Any other angle is ignored.
  [[nodiscard]] kernels::Turn turn() const;
  /// The display tags that the container declares, whatever the stream's own tags say.
  [[nodiscard]] const DisplayTags& container_tags() const { return container_tags_; }
  /// The length that the container declares, or 0.
  [[nodiscard]] double declared_seconds() const;
  /// Converts a timestamp to seconds from the start of the file, as a player shows them.
  [[nodiscard]] double seconds_at(std::int64_t pts) const {
    return seconds_at(pts, stream_->time_base);
  }
  [[nodiscard]] double seconds_at(std::int64_t pts, AVRational tick) const;
  [[nodiscard]] std::int64_t pts_at(double seconds) const;
  /// Returns the usual duration of a frame, for frames that have no time of their own.
  [[nodiscard]] double seconds_per_frame() const;
  /// Returns how many packets next() has given.
  [[nodiscard]] std::int64_t packets() const { return packets_; }
  /// Returns the bytes read from the file since the last call.
  std::uint64_t take_bytes_read() {
    return reader().pb->bytes_read - std::exchange(bytes_read_, reader().pb->bytes_read);
  }

 private:
  /// What came of reading a packet.
  struct Read {
    int status = 0;
    /// What was logged of the packet itself, or of the end of the file.
    std::string complaint = {};
    /// What shows that data was lost just before it, or "".
    std::string loss = {};
  };

  void choose_stream(int known_stream);
  Read read(AVPacket& packet);
  [[nodiscard]] bool is_the_sound(const AVStream& stream) const;
  void note_track_of(const AVPacket& packet);
  /// Whether a video track lies wholly before the main one or behind it, as in joined recordings.
  [[nodiscard]] bool has_a_track_apart() const;
  [[nodiscard]] AVFormatContext& reader() const { return unprobed_ ? *unprobed_ : *format_; }
  /// Puts the packet on the timeline, and returns what is wrong with it.
  [[nodiscard]] std::string examine_packet(const std::string& logged);
  [[nodiscard]] std::string damage_at_end(int status, const std::string& logged) const;
  [[nodiscard]] bool lacks_listed_packets() const;
  [[nodiscard]] std::string_view container() const { return format_->iformat->name; }
  [[nodiscard]] bool is_mp4() const;

  const Input* input_;
  FormatContext format_;
  /// If it is set, the packets come from this second opening of the file.
  FormatContext unprobed_;
  AVStream* stream_ = nullptr;
  int sound_stream_ = -1;
  LateSound late_sound_;
  std::function<void(const AVPacket&)> take_sound_;
  DisplayTags container_tags_;
  /// Evens out jumps of the clock. It is unset if can_seek_exactly(), since packets are then found
  /// again by the container's own times.
  std::optional<Timeline> timeline_;
  std::optional<TransportCheck> transport_;
  /// For MPEG-TS: where in the file the first and the last packet of each video track lie.
  std::map<int, std::pair<std::int64_t, std::int64_t>> tracks_;
  std::optional<FlvCheck> flv_;
  Packet packet_{allocated(av_packet_alloc())};
  /// Set if the packet after that one has been read, into `packet_ahead_`.
  std::optional<Read> ahead_;
  Packet packet_ahead_{allocated(av_packet_alloc())};
  bool has_changed_header_ = false;
  std::int64_t packets_ = 0;
  std::int64_t bytes_read_ = 0;
  std::int64_t end_of_packet_ = 0;
  bool has_sought_ = false;
  bool is_at_end_ = false;
  std::string damage_;
  bool has_met_damage_ = false;
};

}  // namespace headrace::video
