// What each format gives the code that all of them share.
#pragma once

#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "headrace/parts/chunk.hpp"

namespace headrace::compression {

/// The data is wrong, and not just cut short.
struct Damage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  /// Before each member.
  virtual void start() = 0;
  /// Takes from the front of `in` and fills the front of `out`, and shortens both, also if it then
  /// throws Damage. Returns whether the member has ended.
  virtual bool decode(Bytes& in, Buffer& out) = 0;
  /// What it has set aside, most of which it touches only as it fills.
  [[nodiscard]] virtual std::uint64_t declared_memory() const = 0;
  /// What it touches for each byte that it gives.
  [[nodiscard]] virtual std::uint64_t memory_per_byte() const { return 1; }
};

struct Format {
  const char* name;
  /// Is given 8 bytes, or all that is left.
  bool (*starts_member)(std::string_view head);
  std::unique_ptr<Decoder> (*make_decoder)();
  std::vector<std::uint8_t> (*compress)(Bytes data);
};

template <class T>
std::unique_ptr<Decoder> make() {
  return std::make_unique<T>();
}

/// Whether `head` starts with the magic, or is cut short within it.
inline bool fits(std::string_view head, std::string_view magic) {
  return magic.starts_with(head.substr(0, magic.size()));
}

extern const Format gzip;
extern const Format zstd;
extern const Format xz;
extern const Format bzip2;

}  // namespace headrace::compression
