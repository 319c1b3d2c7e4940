#include "kernels/launch.cuh"
#include "kernels/snappy/steps.hpp"

namespace headrace::kernels::cuda {
namespace {

using snappy::Steps;

__global__ void guess_tags(Steps steps) {
  if (thread_index() < steps.slices()) steps.guess(thread_index());
}

__global__ void __launch_bounds__(snappy::groups) link_tags(Steps steps) {
  __shared__ snappy::Group all[snappy::groups];
  snappy::Group& own = all[threadIdx.x];
  own = steps.guess_group(threadIdx.x);
  for (unsigned round = 0; round < snappy::most_rounds; ++round) {
    __syncthreads();
    if (__syncthreads_or(threadIdx.x == 0 && steps.link(all)))
      return steps.settle(threadIdx.x, own);
    steps.mend(threadIdx.x, own);
  }
}

__global__ void __launch_bounds__(snappy::row_bytes) expand_sections(Steps steps) {
  __shared__ std::uint16_t distances[snappy::tile_bytes];
  // Another block may set the flag at any time, so only one thread reads it.
  if (__syncthreads_or(threadIdx.x == 0 && steps.is_refused() != 0)) return;
  const std::uint32_t begin = blockIdx.x * snappy::section_bytes;
  const std::uint32_t end = min(begin + snappy::section_bytes, steps.plain_size());
  for (std::uint32_t row = begin; row < end; row += snappy::row_bytes) {
    if (row % snappy::tile_bytes == 0) {
      if (!steps.mark(row, threadIdx.x, blockDim.x, distances)) steps.is_refused() = 1;
      __syncthreads();
    }
    if (row + threadIdx.x < end) steps.copy(row + threadIdx.x, distances);
    __syncthreads();
  }
}

}  // namespace

void decompress_snappy(Stream stream, Bytes tags, std::span<std::uint8_t> output,
                       std::span<std::uint8_t> scratch) {
  const Steps steps(tags, output, scratch);
  guess_tags<<<(steps.slices() / usual_threads) + 1, usual_threads, 0, stream>>>(steps);
  link_tags<<<1, snappy::groups, 0, stream>>>(steps);
  expand_sections<<<steps.sections(), snappy::row_bytes, 0, stream>>>(steps);
  check(cudaGetLastError(), "launch the kernels that decompress Snappy");
}

}  // namespace headrace::kernels::cuda
