// The counting rule as logic on bit planes, 32 bytes at a time and with no branch. The CUDA kernel
// and the portable CPU form share it; nvcc lets device code call these constexpr functions.
#pragma once

#include <array>
#include <cstdint>

namespace headrace::kernels {

constexpr int window_bytes = 32;

/// 32 bytes as they lie in memory.
using TextWindow = std::array<std::uint32_t, 8>;

/// Bit i of plane p is bit p of byte i.
using Planes = std::array<std::uint32_t, 8>;

/// One bit for each byte of a window at which a line, a word or a character is complete. A word is
/// complete at the last byte of the separator that follows it.
struct Endings {
  std::uint32_t lines;
  std::uint32_t words;
  std::uint32_t chars;
};

namespace planes {

/// Trades the bit `Stride` of the word's index for the bit `Shift` of the position in the word.
template <int Stride, int Shift, std::uint32_t Kept>
constexpr void trade(TextWindow& words) {
  for (int i = 0; i < 8; ++i) {
    if ((i & Stride) != 0) continue;
    const std::uint32_t low = words[i];
    const std::uint32_t high = words[i + Stride];
    words[i] = (low & Kept) | ((high << Shift) & ~Kept);
    words[i + Stride] = ((low >> Shift) & Kept) | (high & ~Kept);
  }
}

/// The planes of two windows side by side, so that a shift by one looks at the byte before.
class Pair {
 public:
  constexpr Pair(const Planes& before, const Planes& here) {
    for (int p = 0; p < 8; ++p) bits_[p] = (std::uint64_t{here[p]} << 32) | before[p];
  }

  [[nodiscard]] constexpr std::uint64_t bit(int plane) const { return bits_[plane]; }

  /// The bytes that equal `value` in the bits of `mask`.
  [[nodiscard]] constexpr std::uint64_t is(unsigned value, unsigned mask = 0xFF) const {
    return nibble(value, mask, 0) & nibble(value, mask, 4);
  }

 private:
  // Going by nibbles lets the compiler share the halves between tests.
  [[nodiscard]] constexpr std::uint64_t nibble(unsigned value, unsigned mask, int first) const {
    std::uint64_t all = ~std::uint64_t{0};
    for (int p = first; p < first + 4; ++p) {
      if (((mask >> p) & 1) != 0) all &= ((value >> p) & 1) != 0 ? bits_[p] : ~bits_[p];
    }
    return all;
  }

  std::array<std::uint64_t, 8> bits_{};
};

constexpr std::uint64_t char_ends(const Pair& b) {
  const std::uint64_t follower = b.is(0x80, 0xC0);
  const std::uint64_t lead2 = b.is(0xC0, 0xE0) & ~b.is(0xC0, 0xFE);
  const std::uint64_t lead3 = b.is(0xE0, 0xF0);
  const std::uint64_t lead4 = b.is(0xF0, 0xFC) | b.is(0xF4);
  // The second byte rules out overlong forms, surrogates and values past U+10FFFF.
  const std::uint64_t from_a0 = b.bit(5);
  const std::uint64_t from_90 = b.bit(5) | b.bit(4);
  const std::uint64_t second_of_3 =
      follower & (lead3 << 1) & ~((b.is(0xE0) << 1) & ~from_a0) & ~((b.is(0xED) << 1) & from_a0);
  const std::uint64_t second_of_4 =
      follower & (lead4 << 1) & ~((b.is(0xF0) << 1) & ~from_90) & ~((b.is(0xF4) << 1) & from_90);
  const std::uint64_t third_of_4 = follower & (second_of_4 << 1);
  return ~b.bit(7) | (follower & ((lead2 | second_of_3 | third_of_4) << 1));
}

constexpr std::uint64_t word_ends(const Pair& b) {
  const std::uint64_t one = b.is(0x20) | (b.is(0x08, 0xF8) & ~b.is(0x08) & ~b.is(0x0E, 0xFE));
  const std::uint64_t two = (b.is(0xC2) << 1) & b.is(0xA0);
  const std::uint64_t u1680_u3000 =
      ((((b.is(0xE1) << 1) & b.is(0x9A)) | ((b.is(0xE3) << 1) & b.is(0x80))) << 1) & b.is(0x80);
  const std::uint64_t u2000_to_u202f =
      (((b.is(0xE2) << 1) & b.is(0x80)) << 1) &
      (b.is(0x80, 0xF8) | b.is(0x88, 0xFE) | b.is(0x8A) | b.is(0xA8, 0xFE) | b.is(0xAF));
  const std::uint64_t u205f_u2060 =
      (((b.is(0xE2) << 1) & b.is(0x81)) << 1) & (b.is(0x9F) | b.is(0xA0));
  const std::uint64_t three = u1680_u3000 | u2000_to_u202f | u205f_u2060;
  const std::uint64_t any = one | two | three;
  return (one & ~(any << 1)) | (two & ~(any << 2)) | (three & ~(any << 3));
}

}  // namespace planes

/// Transposes a window. Bytes with no bit in `inside` lie outside the text, and become spaces.
constexpr Planes to_planes(TextWindow words, std::uint32_t inside) {
  planes::trade<4, 16, 0x0000FFFF>(words);
  planes::trade<2, 8, 0x00FF00FF>(words);
  planes::trade<1, 4, 0x0F0F0F0F>(words);
  planes::trade<4, 2, 0x33333333>(words);
  planes::trade<2, 1, 0x55555555>(words);
  return {words[0] & inside, words[2] & inside,  words[4] & inside, words[6] & inside,
          words[1] & inside, words[3] | ~inside, words[5] & inside, words[7] & inside};
}

/// Which bytes of the window at `start` lie in [begin, end).
constexpr std::uint32_t bytes_inside(std::int64_t start, std::int64_t begin, std::int64_t end) {
  const auto below = [](std::int64_t count) -> std::uint32_t {
    if (count >= window_bytes) return 0xFFFFFFFF;
    return count <= 0 ? 0 : (1U << count) - 1;
  };
  return below(end - start) & ~below(begin - start);
}

/// The last word of a text ends at the space past its end, so the window with that byte counts too.
constexpr Endings find_endings(const Planes& before, const Planes& here, std::uint32_t inside) {
  const planes::Pair pair(before, here);
  return {.lines = static_cast<std::uint32_t>(pair.is('\n') >> 32),
          .words = static_cast<std::uint32_t>(planes::word_ends(pair) >> 32),
          .chars = static_cast<std::uint32_t>(planes::char_ends(pair) >> 32) & inside};
}

}  // namespace headrace::kernels
