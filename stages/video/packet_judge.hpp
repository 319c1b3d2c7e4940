#pragma once

#include "pipeline/chunk.hpp"
#include "stages/video/ffmpeg.hpp"

namespace headrace::video {

/// Reads enough of each packet to know where a decoder can start afresh and give the very same
/// frames. A container's key flag does not promise that.
class PacketJudge {
 public:
  enum class Verdict : std::uint8_t {
    frame,
    /// A frame from which decoding can start.
    entry,
    /// It only updates the decoder's references.
    no_frame,
    /// Nothing can be proved about this file.
    unknown,
  };

  explicit PacketJudge(const AVCodecParameters& codec);

  /// Must see every packet, in order.
  Verdict judge(const AVPacket& packet);

 private:
  Verdict judge_nal_units(Bytes data, bool is_key);
  [[nodiscard]] bool is_in_header(Bytes unit) const;

  AVCodecID codec_;
  Bytes header_;
  /// The size of the length in front of each NAL unit, or 0 if they are not framed that way.
  std::size_t length_bytes_ = 0;
  bool is_progressive_;
};

}  // namespace headrace::video
