#pragma once

#include <cstdint>
#include <span>

#include "kernels/bytes.hpp"

namespace headrace::kernels {

constexpr std::size_t byte_values = 256;

/// Adds to `counts` how often each value occurs in `data`.
void count_bytes(Bytes data, std::span<std::uint64_t, byte_values> counts);

/// The same for the rows of a picture of up to 2^32 pixels.
void count_pixels(const std::uint8_t* first_row, std::size_t width, std::size_t height,
                  std::size_t stride, std::span<std::uint64_t, byte_values> counts);

namespace cuda {

/// count_bytes on device memory. Several streams may add to the same `counts` at once.
void count_bytes(Stream stream, Bytes data, std::span<std::uint64_t, byte_values> counts);

}  // namespace cuda
}  // namespace headrace::kernels
