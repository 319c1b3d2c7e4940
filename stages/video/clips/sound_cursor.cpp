#include "stages/video/clips/sound_cursor.hpp"

#include <algorithm>
#include <cmath>

namespace headrace::video {
namespace {

constexpr double seconds_to_settle = 0.3;
/// No sound lies so far in the file behind the picture that it goes with.
constexpr double most_lag = 10;

/// The packets of a track that turned up after the file's probe have no durations.
double length_of(const AVPacket& packet, const AVStream& stream) {
  AVCodecParameters* const codec = stream.codecpar;
  if (packet.duration > 0 || codec->sample_rate <= 0)
    return static_cast<double>(packet.duration) * av_q2d(stream.time_base);
  return static_cast<double>(av_get_audio_frame_duration2(codec, packet.size)) / codec->sample_rate;
}

}  // namespace

void SoundCursor::open() {
  demuxer_ = std::make_unique<Demuxer>(*input_);
  stream_ = demuxer_->listen([this](const AVPacket& packet) {
    untimed_.emplace_back(allocated(av_packet_clone(&packet)));
  });
  untimed_.clear();
  sounds_.clear();
  shifts_ = {};
  video_seconds_ = last_seconds_ = 0;
  kept_from_ = -HUGE_VAL;
  is_at_end_ = false;
}

void SoundCursor::go_to(double start) {
  wanted_from_ = start - seconds_to_settle;
  given_ = 0;
  const bool has_passed_it = wanted_from_ < kept_from_;
  if (demuxer_->can_seek_exactly() && wanted_from_ > most_lag &&
      (has_passed_it || wanted_from_ > video_seconds_ + (2 * most_lag))) {
    demuxer_->seek(demuxer_->pts_at(wanted_from_ - 2));
    untimed_.clear();
    sounds_.clear();
    kept_from_ = video_seconds_ = wanted_from_;
    is_at_end_ = false;
  } else if (has_passed_it) {
    open();
  }
}

double SoundCursor::expected_seconds() const {
  return demuxer_->can_seek_exactly() ? last_seconds_ : std::max(last_seconds_, video_seconds_ - 1);
}

double SoundCursor::seconds_of(const AVPacket& packet) const {
  if (packet.pts == AV_NOPTS_VALUE) return expected_seconds();
  const double own = demuxer_->seconds_at(packet.pts, stream_->time_base);
  return own + std::ranges::min(shifts_, {}, [&](double shift) {
           return std::abs(own + shift - expected_seconds());
         });
}

bool SoundCursor::read_more() {
  if (is_at_end_) return false;
  const AVPacket* const video = demuxer_->next();
  is_at_end_ = video == nullptr;
  if (video != nullptr && video->dts != AV_NOPTS_VALUE)
    video_seconds_ = demuxer_->seconds_at(video->dts);
  if (const double shift = demuxer_->joint_seconds(); shift != shifts_[1])
    shifts_ = {shifts_[1], shift};
  for (; !untimed_.empty(); untimed_.pop_front()) {
    const double seconds = seconds_of(*untimed_.front());
    constexpr std::size_t most_untimed = 64;
    if (std::abs(seconds - expected_seconds()) > 1 && untimed_.size() < most_untimed && !is_at_end_)
      break;
    last_seconds_ = seconds + length_of(*untimed_.front(), *stream_);
    sounds_.push_back({std::move(untimed_.front()), seconds});
  }
  return true;
}

void SoundCursor::forget_before(double seconds) {
  for (; sounds_.size() > 1 && sounds_[1].seconds < seconds; sounds_.pop_front()) {
    kept_from_ = std::max(kept_from_, sounds_[1].seconds);
    given_ -= std::min<std::size_t>(given_, 1);
  }
}

const SoundCursor::Sound* SoundCursor::next(double until) {
  do {
    forget_before(given_ > 0 ? std::max(wanted_from_, sounds_[given_ - 1].seconds - 1)
                             : wanted_from_);
    const bool has_one = given_ < sounds_.size() && sounds_.back().seconds >= wanted_from_;
    if (has_one) return sounds_[given_].seconds < until ? &sounds_[given_++] : nullptr;
  } while (video_seconds_ < until + most_lag && read_more());
  return nullptr;
}

}  // namespace headrace::video
