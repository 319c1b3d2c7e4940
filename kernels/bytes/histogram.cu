#include <algorithm>

#include "kernels/bytes/shared_bins.cuh"

namespace headrace::kernels::cuda {
namespace {

constexpr unsigned block_threads = SharedBins::block_threads;
constexpr std::size_t load_bytes = sizeof(uint4);

/// The data is `head` single bytes, then `loads` aligned runs of 16, then the rest of `size`.
__global__ void __launch_bounds__(block_threads)
    count(const std::uint8_t* data, std::size_t head, std::size_t loads, std::size_t size,
          unsigned long long* counts) {
  __shared__ SharedBins bins;
  bins.clear();

  const auto* const body = reinterpret_cast<const uint4*>(data + head);
  const std::size_t thread = std::size_t{blockIdx.x} * block_threads + threadIdx.x;
  const std::size_t threads = std::size_t{gridDim.x} * block_threads;
  std::size_t i = thread;
  for (; i + threads < loads; i += 2 * threads) {  // Two loads in flight keep the memory busy.
    const uint4 first = __ldg(body + i);
    const uint4 second = __ldg(body + i + threads);
    bins.add(first);
    bins.add(second);
  }
  if (i < loads) bins.add(__ldg(body + i));
  const std::size_t in_tail = head + loads * load_bytes + thread;
  if (thread < head) bins.add(data[thread]);
  if (in_tail < size) bins.add(data[in_tail]);
  bins.add_to(counts);
}

}  // namespace

void count_bytes(Stream stream, Bytes data, std::span<std::uint64_t, byte_values> counts) {
  if (data.empty()) return;
  const std::size_t head =
      std::min(data.size(), -reinterpret_cast<std::uintptr_t>(data.data()) % load_bytes);
  count<<<blocks_for(data.size(), 64 << 10, 2), block_threads, 0, stream>>>(
      data.data(), head, (data.size() - head) / load_bytes, data.size(),
      reinterpret_cast<unsigned long long*>(counts.data()));
  check(cudaGetLastError(), "launch the histogram kernel");
}

}  // namespace headrace::kernels::cuda
