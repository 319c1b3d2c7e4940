// Reading a document eight bytes at a time, and its characters. The functions run on the GPU too.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/words/spelling.hpp"

// A block of the GPU runs most of the rules' instructions only once or twice for a document, so it
// waits for them unless they all fit in the instruction cache. These two keep the code that small.
#ifdef __CUDA_ARCH__
#define HEADRACE_ONE_COPY __host__ __device__ __noinline__
#define HEADRACE_ROLLED _Pragma("unroll 1")
#else
#define HEADRACE_ONE_COPY HEADRACE_ANYWHERE
#define HEADRACE_ROLLED
#endif

namespace headrace::kernels::quality {

constexpr std::uint64_t each_byte(std::uint8_t byte) { return 0x0101010101010101ULL * byte; }

/// Sets the top bit of the first byte that is 0, and maybe of later ones.
constexpr std::uint64_t zero_bytes(std::uint64_t bytes) {
  return (bytes - each_byte(1)) & ~bytes & each_byte(0x80);
}

/// The bits of the first `count` of 8 bytes. The count may be below 0 or above 8.
constexpr std::uint64_t first_bytes(std::int32_t count) {
  const int half = 4 * (8 - std::clamp(count, 0, 8));
  return UINT64_MAX >> half >> half;
}

/// How many of 8 bytes come before the first that has a bit set.
HEADRACE_ANYWHERE inline std::uint32_t bytes_before(std::uint64_t marks) {
#ifdef __CUDA_ARCH__
  return __clzll(__brevll(marks)) / 8;
#else
  return std::countr_zero(marks) / 8;
#endif
}

/// How many of 8 bytes have their top bit set. They must have no other.
constexpr std::uint32_t marked_bytes(std::uint64_t marks) {
  return ((marks >> 7) * each_byte(1)) >> 56;
}

/// The 8 bytes that start `past` bytes into `low`, and go on in `high`.
constexpr std::uint64_t shifted(std::uint64_t low, std::uint64_t high, unsigned past) {
  return (low >> (8 * past)) | (high << 1 << (63 - (8 * past)));
}

HEADRACE_ANYWHERE inline std::uint64_t eight_at(const std::uint8_t* bytes) {
#ifdef __CUDA_ARCH__
  const unsigned past = reinterpret_cast<std::uintptr_t>(bytes) % 8;
  const auto* const aligned = reinterpret_cast<const std::uint64_t*>(bytes - past);
  return shifted(aligned[0], past == 0 ? 0 : aligned[1], past);
#else
  std::uint64_t eight = 0;
  std::memcpy(&eight, bytes, sizeof eight);
  return eight;
#endif
}

struct Text {
  const std::uint8_t* data = nullptr;
  std::uint32_t size = 0;

  constexpr std::uint8_t operator[](std::uint32_t at) const { return data[at]; }
  [[nodiscard]] constexpr Text part(std::uint32_t begin, std::uint32_t end) const {
    return {data + begin, end - begin};
  }

  /// The 8 bytes from `at` on, with zeros past the end.
  [[nodiscard]] HEADRACE_ANYWHERE std::uint64_t eight(std::uint32_t at) const {
#ifdef __CUDA_ARCH__
    const auto left = static_cast<std::int32_t>(size - at);
    const int past = reinterpret_cast<std::uintptr_t>(data + at) % 8;
    const auto* const aligned = reinterpret_cast<const std::uint64_t*>(data + at - past);
    return shifted(left > 0 ? aligned[0] : 0, past + left > 8 ? aligned[1] : 0, past) &
           first_bytes(left);
#else
    if (at + 8 <= size) return eight_at(data + at);
    if (at >= size) return 0;
    if (size >= 8) return eight_at(data + size - 8) >> (8 * (at + 8 - size));
    std::uint64_t bytes = 0;
    for (std::uint32_t i = size; i > at; --i) bytes = (bytes << 8) | data[i - 1];
    return bytes;
#endif
  }

  /// Where the byte first occurs from `at` on, or else the size. The byte must not be 0.
  [[nodiscard]] HEADRACE_ANYWHERE std::uint32_t find(std::uint8_t byte,
                                                     std::uint32_t at = 0) const {
    return find_in(*this, byte, at);
  }

  /// With `fold` at 0x20, a letter of the text matches in either case.
  [[nodiscard]] constexpr bool has_at(std::uint32_t at, const char* phrase,
                                      std::uint8_t fold = 0) const {
    for (; *phrase != 0; ++phrase, ++at) {
      if (at >= size ||
          (data[at] | (*phrase >= 'a' ? fold : 0)) != static_cast<std::uint8_t>(*phrase))
        return false;
    }
    return true;
  }

  /// The number of code points.
  [[nodiscard]] HEADRACE_ANYWHERE std::uint32_t chars() const { return chars_in(*this); }

  HEADRACE_ANYWHERE void copy_to(std::uint8_t* to) const { copy(*this, to); }

 private:
  // These take the text by value, so that a call on the GPU needs no stack.
  HEADRACE_ONE_COPY static std::uint32_t find_in(Text text, std::uint8_t byte, std::uint32_t at) {
#ifdef __CUDA_ARCH__
    HEADRACE_ROLLED
    for (; at < text.size; at += 8) {
      if (const std::uint64_t marks = zero_bytes(text.eight(at) ^ each_byte(byte)))
        return at + bytes_before(marks);
    }
    return text.size;
#else
    const void* const found =
        at < text.size ? std::memchr(text.data + at, byte, text.size - at) : nullptr;
    return found != nullptr ? static_cast<const std::uint8_t*>(found) - text.data : text.size;
#endif
  }

  HEADRACE_ONE_COPY static std::uint32_t chars_in(Text text) {
    std::uint32_t followers = 0;
    HEADRACE_ROLLED
    for (std::uint32_t at = 0; at < text.size; at += 8) {
      const std::uint64_t bytes = text.eight(at);
      followers += marked_bytes(bytes & ~(bytes << 1) & each_byte(0x80));
    }
    return text.size - followers;
  }

  HEADRACE_ONE_COPY static void copy(Text text, std::uint8_t* to) {
    const auto [from, count] = text;
#ifdef __CUDA_ARCH__
    std::uint32_t at = 0;
    HEADRACE_ROLLED
    for (; at < count && reinterpret_cast<std::uintptr_t>(to + at) % 8 != 0; ++at)
      to[at] = from[at];
    HEADRACE_ROLLED
    for (; at + 16 <= count; at += 16) {
      const std::uint64_t first = eight_at(from + at);
      const std::uint64_t second = eight_at(from + at + 8);
      reinterpret_cast<std::uint64_t*>(to + at)[0] = first;
      reinterpret_cast<std::uint64_t*>(to + at)[1] = second;
    }
    HEADRACE_ROLLED
    for (; at < count; ++at) to[at] = from[at];
#else
    if (count > 0) std::memcpy(to, from, count);
#endif
  }
};

/// What the rules need to know of a character, as bits.
namespace trait {
constexpr std::uint8_t space = 1;
constexpr std::uint8_t letter = 2;
constexpr std::uint8_t mark = 4;
constexpr std::uint8_t digit = 8;
/// A letter, a mark or a number, unless it is `unspaced`.
constexpr std::uint8_t joins = 16;
/// A character of a script without spaces, other than a mark.
constexpr std::uint8_t unspaced = 32;
/// Anything outside the categories P, S and Cc.
constexpr std::uint8_t content = 64;
constexpr std::uint8_t terminal = 128;
}  // namespace trait

struct Traits {
  struct Of {
    std::uint8_t bits;
    std::uint32_t size;

    [[nodiscard]] constexpr bool is(std::uint8_t traits) const { return (bits & traits) != 0; }
  };

  /// The bits of each of the tabled characters.
  const std::uint8_t* table = nullptr;

  /// The end of the text counts as a space, and a byte that is not UTF-8 as a symbol.
  [[nodiscard]] HEADRACE_ANYWHERE Of at(Text text, std::uint32_t offset) const {
    if (offset >= text.size) return {trait::space, 0};
    if (text[offset] < 0x80) return {table[text[offset]], 1};
    return beyond_ascii(table, text.part(offset, text.size));
  }

  /// The text must not be empty.
  [[nodiscard]] HEADRACE_ANYWHERE Of last_of(Text text) const {
    std::uint32_t size = 1;
    HEADRACE_ROLLED
    while (size < 4 && size < text.size && (text[text.size - size] & 0xC0) == 0x80) ++size;
    const Of last = at(text, text.size - size);
    return last.size == size ? last : Of{0, 1};
  }

  [[nodiscard]] HEADRACE_ANYWHERE Text trimmed(Text text) const { return trim(*this, text); }

 private:
  HEADRACE_ONE_COPY static Of beyond_ascii(const std::uint8_t* table, Text text) {
    const auto [code, bytes] = first_character(text.data, text.size);
    const auto size = static_cast<std::uint32_t>(bytes);
    if (code < tabled_characters) return {table[code], size};
    if (size == 1) return {0, 1};
    // Further on there are only Han, and then tags and variation selectors.
    if (code < 0x40000) return {trait::letter | trait::unspaced | trait::content, size};
    if (code >= 0xE0100 && code < 0xE01F0)
      return {trait::mark | trait::joins | trait::content, size};
    return {trait::content, size};
  }

  HEADRACE_ONE_COPY static Text trim(Traits traits, Text text) {
    for (Of first{}; text.size > 0 && (first = traits.at(text, 0)).is(trait::space);)
      text = text.part(first.size, text.size);
    for (Of last{}; text.size > 0 && (last = traits.last_of(text)).is(trait::space);)
      text.size -= last.size;
    return text;
  }
};

}  // namespace headrace::kernels::quality
