#pragma once

#include <cstdint>
#include <span>

#include "kernels/bytes.hpp"

namespace headrace::kernels {

constexpr std::size_t byte_values = 256;

/// Adds to `counts` how often each value occurs in `data`.
void count_bytes(Bytes data, std::span<std::uint64_t, byte_values> counts);

namespace cuda {

/// The same on device memory. Several streams may add to the same `counts` at once.
void count_bytes(Stream stream, Bytes data, std::span<std::uint64_t, byte_values> counts);

}  // namespace cuda
}  // namespace headrace::kernels
