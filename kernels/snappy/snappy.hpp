#pragma once

#include "headrace/data/bytes.hpp"

namespace headrace::kernels {
namespace snappy {

/// Neither the tags nor the output may be larger. All sums of sizes then fit in 32 bits.
constexpr std::uint32_t most_bytes = 64 << 20;

constexpr std::uint32_t slice_bytes = 128;
constexpr std::size_t scratch_per_slice = 16;

/// The size of the scratch memory, which must be aligned as an allocation is.
constexpr std::size_t scratch_for(std::size_t tag_bytes) {
  return ((tag_bytes / slice_bytes) + 1) * scratch_per_slice;
}

}  // namespace snappy

namespace cuda {

/// See DeviceStream::decompress_snappy().
void decompress_snappy(Stream stream, Bytes tags, std::span<std::uint8_t> output,
                       std::span<std::uint8_t> scratch);

}  // namespace cuda
}  // namespace headrace::kernels
