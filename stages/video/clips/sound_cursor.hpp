#pragma once

#include <array>
#include <deque>

#include "stages/video/demuxer.hpp"

namespace headrace::video {

/// Gives the packets of a video's sound from some time on, with their times on the video's clock.
class SoundCursor {
 public:
  struct Sound {
    Packet packet;
    double seconds = 0;
  };

  explicit SoundCursor(const Input& input) : input_(&input) { open(); }
  SoundCursor(const SoundCursor&) = delete;
  SoundCursor& operator=(const SoundCursor&) = delete;
  ~SoundCursor() = default;

  /// Null if the video has no sound. It is valid until the next call of go_to().
  [[nodiscard]] const AVStream* stream() const { return stream_; }

  /// The packets start a little before `start`, since a decoder needs some to settle.
  void go_to(double start);
  /// The next packet, or null if no more starts before `until`. It is valid until the next call.
  const Sound* next(double until);

 private:
  void open();
  /// Reads up to the next packet of video. Returns false at the end of the file.
  bool read_more();
  /// About where the next sound starts: behind the last, or with the video after a silence.
  [[nodiscard]] double expected_seconds() const;
  /// Near a joint, a packet of sound may belong to the recording before it or to the one behind.
  [[nodiscard]] double seconds_of(const AVPacket& packet) const;
  void forget_before(double seconds);

  const Input* input_;
  std::unique_ptr<Demuxer> demuxer_;
  const AVStream* stream_ = nullptr;
  /// The packets that have not been given their times yet, since a joint may be just ahead.
  std::deque<Packet> untimed_;
  /// How far the last two joints have moved the times.
  std::array<double, 2> shifts_{};
  double video_seconds_ = 0;
  double last_seconds_ = 0;
  bool is_at_end_ = false;

  /// The recent packets, which stay since the next excerpt may start among them.
  std::deque<Sound> sounds_;
  std::size_t given_ = 0;
  /// The time from which `sounds_` lacks nothing that has been read.
  double kept_from_ = 0;
  double wanted_from_ = 0;
};

}  // namespace headrace::video
