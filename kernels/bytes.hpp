#pragma once

#include <cstdint>
#include <span>

// What cudaStream_t points to. Naming it keeps CUDA's headers out of the code that calls kernels.
struct CUstream_st;

namespace headrace::kernels {

using Bytes = std::span<const std::uint8_t>;

namespace cuda {

/// CUDA kernels are queued on a stream and return at once. They throw if the launch is refused.
using Stream = CUstream_st*;

}  // namespace cuda
}  // namespace headrace::kernels
