#pragma once

#include <cstdint>
#include <span>

// What cudaStream_t points to. Naming it keeps CUDA's headers out of the code that calls kernels.
struct CUstream_st;

// For a function that both kinds of kernel call, and that cannot be constexpr.
#ifdef __CUDACC__
#define HEADRACE_ANYWHERE __host__ __device__
#else
#define HEADRACE_ANYWHERE
#endif

namespace headrace::kernels {

using Bytes = std::span<const std::uint8_t>;

namespace cuda {

/// CUDA kernels are queued on a stream and return at once. They throw if the launch is refused.
using Stream = CUstream_st*;

}  // namespace cuda
}  // namespace headrace::kernels
