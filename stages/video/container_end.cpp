#include "stages/video/container_end.hpp"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <array>

#include "headrace/parts/input_stream.hpp"

namespace headrace::video {
namespace {

struct Header {
  std::array<std::uint8_t, 16> bytes{};

  Header(int file, std::uint64_t offset) {
    if (pread(file, bytes.data(), bytes.size(), static_cast<off_t>(offset)) < 0) bytes = {};
  }

  [[nodiscard]] bool has(std::size_t offset, std::string_view tag) const {
    return as_string(bytes).substr(offset).starts_with(tag);
  }
};

/// One that was written to a pipe has a length of 0 or of all ones.
bool avi_is_cut_short(int file, std::uint64_t size) {
  for (std::uint64_t at = 0; at < size;) {
    const Header riff(file, at);
    const std::uint64_t length = AV_RL32(&riff.bytes[4]);
    if (!riff.has(0, "RIFF") || length == 0 || length == 0xFFFFFFFF) return false;
    if (length + 8 > size - at) return true;
    at += 8 + length + (length % 2);
  }
  return false;
}

/// Phones append data of their own that is no box, so only the boxes of the video count.
bool mp4_is_cut_short(int file, std::uint64_t size) {
  for (std::uint64_t at = 0; at < size;) {
    const Header box(file, at);
    const std::uint64_t short_length = AV_RB32(box.bytes.data());
    const std::uint64_t length = short_length == 1 ? AV_RB64(&box.bytes[8]) : short_length;
    if (length < 8) return false;
    if (length > size - at) return box.has(4, "mdat") || box.has(4, "moof");
    at += length;
  }
  return false;
}

/// Every tag is followed by its own length, which includes a header of 11 bytes.
bool flv_is_cut_short(int file, std::uint64_t size) {
  const std::uint64_t length = AV_RB32(Header(file, size - 4).bytes.data());
  return length + 4 > size || AV_RB24(&Header(file, size - 4 - length).bytes[1]) + 11U != length;
}

}  // namespace

bool is_cut_short(const Input& input, std::string_view format) {
  const Descriptor file = open_input(input);
  const std::uint64_t size = size_of(file.get());
  if (format == "avi") return avi_is_cut_short(file.get(), size);
  if (format == "flv") return flv_is_cut_short(file.get(), size);
  return format.starts_with("mov") && mp4_is_cut_short(file.get(), size);
}

}  // namespace headrace::video
