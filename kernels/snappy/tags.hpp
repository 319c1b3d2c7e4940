// A Snappy stream is a series of tags. Each either holds literal bytes, or copies earlier output.
#pragma once

#include <algorithm>

#include "kernels/snappy/snappy.hpp"

namespace headrace::kernels::snappy {

struct Tag {
  /// Where the next tag starts. A literal's bytes end there.
  std::uint32_t next = 0;
  /// How many bytes of output the tag gives.
  std::uint32_t size = 0;
  bool is_copy = false;
  /// How far back a copy's bytes lie in the output.
  std::uint32_t distance = 0;
};

/// The tags of a stream, without the length that precedes them. Any position may be read as a tag,
/// and bytes past the end read as 0.
struct Tags {
  const std::uint8_t* data;
  std::uint32_t size;

  /// The common tags take no branch, since the threads of a warp meet all of them at once.
  [[nodiscard]] constexpr Tag at(std::uint32_t start) const {
    constexpr std::uint32_t short_literals = 60;
    const std::uint32_t kind = byte(start) % 4;
    const std::uint32_t upper = byte(start) / 4;
    const std::uint32_t low = byte(start + 1);
    const std::uint32_t pair = low + (256 * byte(start + 2));
    if (kind != 3 && (kind != 0 || upper < short_literals)) {
      return {.next = start + 1 + (kind == 0 ? upper + 1 : kind),
              .size = kind == 1 ? 4 + (upper % 8) : upper + 1,
              .is_copy = kind != 0,
              .distance = kind == 1 ? (upper / 8 * 256) + low : pair};
    }
    const std::uint32_t number = pair + (byte(start + 3) << 16) + (byte(start + 4) << 24);
    if (kind == 3) return {start + 5, upper + 1, true, number};
    const std::uint32_t digits = upper - short_literals + 1;
    const std::uint32_t length =
        1 + std::min(number & (UINT32_MAX >> (32 - (8 * digits))), std::uint32_t{most_bytes});
    return {start + 1 + digits + length, length};
  }

 private:
  [[nodiscard]] constexpr std::uint32_t byte(std::uint32_t at) const {
    return at < size ? data[at] : 0;
  }
};

}  // namespace headrace::kernels::snappy
