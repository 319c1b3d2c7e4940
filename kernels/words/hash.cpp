#include "kernels/words/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "kernels/words/key_table.hpp"

namespace headrace::kernels {

std::array<std::uint64_t, 2> hash_128(Bytes text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return {hash.low64, hash.high64};
}

std::uint64_t hash_long_key(Bytes text, std::uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

}  // namespace headrace::kernels
