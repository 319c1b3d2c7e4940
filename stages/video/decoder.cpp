#include "stages/video/decoder.hpp"

#include <fmt/core.h>

#include "pipeline/error.hpp"

namespace headrace::video {

Decoder::Decoder(const AVCodecParameters& codec, AVRational time_base, bool has_index) {
  const AVCodec* const decoder = avcodec_find_decoder(codec.codec_id);
  if (decoder == nullptr) {
    throw InputError(fmt::format("FFmpeg has no decoder for {}", avcodec_get_name(codec.codec_id)));
  }
  const LoggedError ignored;
  context_.reset(allocated(avcodec_alloc_context3(decoder)));
  int status = avcodec_parameters_to_context(context_.get(), &codec);
  context_->pkt_timebase = time_base;
  context_->max_pixels = most_pixels;
  context_->thread_count = 1;
  context_->flags |= AV_CODEC_FLAG_UNALIGNED;  // Crop the left edge exactly, as ffmpeg does.
  // Otherwise, after a start at an open group, the frames that a flush brings out are dropped.
  if (has_index && codec.codec_id == AV_CODEC_ID_H264) context_->flags2 |= AV_CODEC_FLAG2_SHOW_ALL;
  if (status >= 0) status = avcodec_open2(context_.get(), decoder, nullptr);
  if (status < 0) throw InputError("cannot start its decoder: " + error_text(status));
}

// The H.264 decoder marks the frames that it had to conceal, and logs errors about healthy streams
// that start at an open group. The others often say nothing but in the log.
std::string Decoder::send(const AVPacket* packet, bool only_a_reference) {
  const bool is_h264 = context_->codec_id == AV_CODEC_ID_H264;
  if (is_h264) context_->skip_frame = only_a_reference ? AVDISCARD_NONREF : AVDISCARD_DEFAULT;
  const LoggedError logged;
  const int status = avcodec_send_packet(context_.get(), packet);
  if (!logged.text().empty() && (status < 0 || !is_h264)) return logged.text();
  return status < 0 ? error_text(status) : "";
}

Picture Decoder::receive() {
  const LoggedError ignored;
  Picture picture(allocated(av_frame_alloc()));
  const int status = avcodec_receive_frame(context_.get(), picture.get());
  if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return nullptr;
  if (status < 0) throw InputError(error_text(status));
  return picture;
}

}  // namespace headrace::video
