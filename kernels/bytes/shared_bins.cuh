#pragma once

#include "kernels/bytes/histogram.hpp"
#include "kernels/launch.cuh"

namespace headrace::kernels::cuda {

/// The counts of one block. Each lane of a warp has a column of bins in its own bank of shared
/// memory, so the lanes never collide, even when every byte has the same value.
struct SharedBins {
  static constexpr unsigned block_threads = 1024;

  unsigned columns[byte_values][warp_lanes];

  /// The whole block calls this first, and add_to() last.
  __device__ void clear() {
    for (unsigned i = threadIdx.x; i < byte_values * warp_lanes; i += block_threads) {
      columns[i / warp_lanes][i % warp_lanes] = 0;
    }
    __syncthreads();
  }

  __device__ void add(unsigned value) { atomicAdd(&columns[value][threadIdx.x % warp_lanes], 1); }

  __device__ void add(const uint4& sixteen) {
    for (const unsigned four : {sixteen.x, sixteen.y, sixteen.z, sixteen.w}) {
      for (int byte = 0; byte < 4; ++byte) add(__byte_perm(four, 0, 0x4440 + byte));
    }
  }

  __device__ void add_to(unsigned long long* counts) const {
    __syncthreads();
    if (threadIdx.x >= byte_values) return;
    unsigned long long sum = 0;
    for (unsigned column = 0; column < warp_lanes; ++column) {
      sum += columns[threadIdx.x][(column + threadIdx.x) % warp_lanes];
    }
    if (sum != 0) atomicAdd(counts + threadIdx.x, sum);
  }
};

}  // namespace headrace::kernels::cuda
