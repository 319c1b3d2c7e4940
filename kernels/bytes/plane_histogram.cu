#include <algorithm>

#include "kernels/bytes/shared_bins.cuh"

namespace headrace::kernels::cuda {
namespace {

constexpr unsigned block_threads = SharedBins::block_threads;
constexpr unsigned block_warps = block_threads / warp_lanes;
constexpr std::size_t load_bytes = sizeof(uint4);

/// As many planes as fit well in the arguments of one launch.
struct Batch {
  static constexpr std::size_t most = 32;
  Plane planes[most];
};

__device__ void count_gray_row(const std::uint8_t* row, std::size_t width, SharedBins& bins) {
  const unsigned lane = threadIdx.x % warp_lanes;
  const std::size_t head = std::min(width, -reinterpret_cast<std::uintptr_t>(row) % load_bytes);
  const std::size_t loads = (width - head) / load_bytes;
  for (std::size_t i = lane; i < loads; i += warp_lanes) {
    bins.add(__ldg(reinterpret_cast<const uint4*>(row + head) + i));
  }
  const std::size_t in_tail = head + loads * load_bytes + lane;
  if (lane < head) bins.add(row[lane]);
  if (in_tail < width) bins.add(row[in_tail]);
}

/// A warp for each row. The grid's y is the channel, and its z the plane.
__global__ void __launch_bounds__(block_threads)
    count_rows(const __grid_constant__ Batch batch, unsigned long long* counts) {
  __shared__ SharedBins bins;
  bins.clear();
  const Plane& plane = batch.planes[blockIdx.z];
  for (std::size_t y = blockIdx.x * block_warps + threadIdx.x / warp_lanes; y < plane.size.height;
       y += gridDim.x * block_warps) {
    if (plane.channels == 1) {
      count_gray_row(plane.at(0, y), plane.size.width, bins);
      continue;
    }
    for (std::size_t x = threadIdx.x % warp_lanes; x < plane.size.width; x += warp_lanes) {
      bins.add(plane.at(x, y)[blockIdx.y]);
    }
  }
  bins.add_to(counts + (blockIdx.z * gridDim.y + blockIdx.y) * byte_values);
}

}  // namespace

void count_planes(Stream stream, std::span<const Plane> planes, std::span<std::uint64_t> counts) {
  for (std::size_t done = 0; done < planes.size(); done += Batch::most) {
    const std::span some = planes.subspan(done, std::min(Batch::most, planes.size() - done));
    Batch batch{};
    std::ranges::copy(some, batch.planes);
    const std::size_t channels = some[0].channels;
    const dim3 grid((some[0].size.height + block_warps - 1) / block_warps, channels, some.size());
    count_rows<<<grid, block_threads, 0, stream>>>(
        batch, reinterpret_cast<unsigned long long*>(&counts[done * channels * byte_values]));
    check(cudaGetLastError(), "launch the histogram kernel");
  }
}

}  // namespace headrace::kernels::cuda
