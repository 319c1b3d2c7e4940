#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string>

namespace headrace::kernels::cuda {

constexpr unsigned warp_lanes = 32;
constexpr unsigned whole_warp = 0xFFFFFFFF;

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA could not ") + action + ": " +
                           cudaGetErrorString(status));
}

/// A block for every `bytes_per_block`, up to `most_per_processor` on each multiprocessor.
inline unsigned blocks_for(std::size_t bytes, std::size_t bytes_per_block,
                           std::size_t most_per_processor) {
  int device = 0;
  int processors = 0;
  check(cudaGetDevice(&device), "find its device");
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device),
        "describe its device");
  return static_cast<unsigned>(
      std::clamp<std::size_t>(bytes / bytes_per_block, 1, processors * most_per_processor));
}

}  // namespace headrace::kernels::cuda
