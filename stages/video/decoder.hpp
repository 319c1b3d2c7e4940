#pragma once

#include <string>

#include "stages/video/ffmpeg.hpp"

namespace headrace::video {

/// One of libavcodec's decoders, on the calling thread alone.
class Decoder {
 public:
  /// Throws InputError if FFmpeg has no decoder for the codec. If the file `has_index`, the
  /// caller knows which frames are sound, and must drop the others.
  Decoder(const AVCodecParameters& codec, AVRational time_base, bool has_index);

  /// Null says that no more packets will come. If a packet is `only_a_reference`, the decoder may
  /// skip it when no other frame needs it. Returns what is wrong with the packet, or "".
  std::string send(const AVPacket* packet, bool only_a_reference);

  /// The next frame in display order, or null if that takes another packet.
  Picture receive();

  [[nodiscard]] std::string name() const { return context_->codec->name; }

 private:
  CodecContext context_;
};

}  // namespace headrace::video
