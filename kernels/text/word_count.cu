#include <algorithm>
#include <cub/block/block_reduce.cuh>

#include "kernels/launch.cuh"
#include "kernels/text/word_count.hpp"
#include "kernels/text/word_planes.hpp"

namespace headrace::kernels::cuda {
namespace {

constexpr unsigned block_threads = 256;
/// Lane 0 of a warp only hands its window to lane 1, so that no warp waits for another.
constexpr unsigned counting_lanes = warp_lanes - 1;

/// Texts travel as the launch's argument, which saves a copy to the device for every chunk.
struct Batch {
  static constexpr std::size_t capacity = 64;
  const std::uint8_t* data[capacity];
  std::int64_t size[capacity];
};

__device__ TextWindow load_window(const std::uint8_t* at) {
  const uint4 low = __ldg(reinterpret_cast<const uint4*>(at));
  const uint4 high = __ldg(reinterpret_cast<const uint4*>(at) + 1);
  return {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
}

__device__ void add_block_sum(std::uint64_t& total, unsigned long long own) {
  using Reduce = cub::BlockReduce<unsigned long long, block_threads>;
  __shared__ Reduce::TempStorage storage;
  const unsigned long long sum = Reduce(storage).Sum(own);
  if (threadIdx.x == 0 && sum != 0) atomicAdd(reinterpret_cast<unsigned long long*>(&total), sum);
  __syncthreads();
}

__device__ void keep_edges(const std::uint8_t* text, std::int64_t size, WordTally& tally) {
  const std::int64_t edge = min(size, std::int64_t{WordTally::edge_bytes});
  if (threadIdx.x == 0) tally.bytes = size;
  if (threadIdx.x >= edge) return;
  tally.head[threadIdx.x] = text[threadIdx.x];
  tally.tail[threadIdx.x] = text[size - edge + threadIdx.x];
}

/// A row of the grid counts one text.
__global__ void __launch_bounds__(block_threads)
    count_batch(const __grid_constant__ Batch batch, WordTally* tallies) {
  const std::uint8_t* const text = batch.data[blockIdx.y];
  const std::int64_t size = batch.size[blockIdx.y];
  const unsigned lane = threadIdx.x % warp_lanes;
  const std::int64_t warp = (blockIdx.x * block_threads + threadIdx.x) / warp_lanes;
  const std::int64_t warps = gridDim.x * block_threads / warp_lanes;
  const std::int64_t misalignment = reinterpret_cast<std::uintptr_t>(text) % window_bytes;
  constexpr std::int64_t warp_bytes = counting_lanes * window_bytes;

  unsigned long long lines = 0;
  unsigned long long words = 0;
  unsigned long long chars = 0;
  for (std::int64_t first = warp * warp_bytes - misalignment; first <= size;
       first += warps * warp_bytes) {
    const std::int64_t start = first + (std::int64_t{lane} - 1) * window_bytes;
    const std::uint32_t inside = bytes_inside(start, 0, size);
    const Planes here = to_planes(inside != 0 ? load_window(text + start) : TextWindow{}, inside);
    Planes before;
    for (int p = 0; p < 8; ++p) before[p] = __shfl_up_sync(whole_warp, here[p], 1);
    if (lane == 0) continue;
    const Endings endings = find_endings(before, here, inside);
    lines += __popc(endings.lines);
    words += __popc(endings.words);
    chars += __popc(endings.chars);
  }

  WordTally& tally = tallies[blockIdx.y];
  add_block_sum(tally.lines, lines);
  add_block_sum(tally.words, words);
  add_block_sum(tally.chars, chars);
  if (blockIdx.x == 0) keep_edges(text, size, tally);
}

}  // namespace

void count_words(Stream stream, std::span<const Bytes> texts, std::span<WordTally> tallies) {
  for (std::size_t first = 0; first < texts.size(); first += Batch::capacity) {
    const std::size_t count = std::min(Batch::capacity, texts.size() - first);
    Batch batch{};
    std::size_t longest = 0;
    for (std::size_t i = 0; i < count; ++i) {
      batch.data[i] = texts[first + i].data();
      batch.size[i] = static_cast<std::int64_t>(texts[first + i].size());
      longest = std::max(longest, texts[first + i].size());
    }
    const dim3 grid(blocks_for(longest, 16 << 10, 32), static_cast<unsigned>(count));
    count_batch<<<grid, block_threads, 0, stream>>>(batch, &tallies[first]);
    check(cudaGetLastError(), "launch the word count kernel");
  }
}

}  // namespace headrace::kernels::cuda
