#include "stages/video/holes.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "stages/video/nal_units.hpp"

namespace headrace::video {
namespace {

/// What follows the first `count` zeros in a row, if there are so many.
std::optional<Bytes> after_zeros(Bytes data, std::size_t count) {
  static constexpr std::array<std::uint8_t, 256> zeros{};
  const auto* const found =
      static_cast<const std::uint8_t*>(memmem(data.data(), data.size(), zeros.data(), count));
  return found != nullptr ? std::optional(data.subspan(found - data.data() + count)) : std::nullopt;
}

bool breaks_the_rule(Bytes data) {
  while (const std::optional<Bytes> rest = after_zeros(data, 3)) {
    data = {std::ranges::find_if(*rest, [](std::uint8_t byte) { return byte != 0; }), rest->end()};
    if (!data.empty() && data[0] != 1) return true;
  }
  return false;
}

}  // namespace

bool has_a_hole(const AVCodecParameters& codec, const AVPacket& packet) {
  if (codec.codec_id != AV_CODEC_ID_H264 && codec.codec_id != AV_CODEC_ID_HEVC) return false;
  Bytes rest(packet.data, packet.size);
  const std::size_t length_bytes = nal_length_bytes(codec);
  if (length_bytes == 0) return breaks_the_rule(rest);
  for (Bytes unit; !(unit = take_nal_unit(rest, length_bytes)).empty();) {
    if (breaks_the_rule(unit)) return true;
  }
  return false;
}

bool may_have_a_hole(const AVPacket& packet) {
  return after_zeros(Bytes(packet.data, packet.size), 256).has_value();
}

}  // namespace headrace::video
