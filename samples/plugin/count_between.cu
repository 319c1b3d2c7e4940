#include <cstdint>
#include <span>
#include <stdexcept>

namespace {

__global__ void count_kernel(const std::uint8_t* data, std::size_t size, int low, int high,
                             unsigned long long* count) {
  unsigned own = 0;
  for (std::size_t i = (blockIdx.x * blockDim.x) + threadIdx.x; i < size;
       i += gridDim.x * blockDim.x)
    own += data[i] >= low && data[i] <= high;
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    own += __shfl_down_sync(~0U, own, distance);
  if (threadIdx.x % warpSize == 0) atomicAdd(count, own);
}

}  // namespace

void count_between(cudaStream_t stream, std::span<const std::uint8_t> data, int low, int high,
                   std::uint64_t* count) {
  count_kernel<<<256, 256, 0, stream>>>(data.data(), data.size(), low, high,
                                        reinterpret_cast<unsigned long long*>(count));
  if (const cudaError_t status = cudaGetLastError())
    throw std::runtime_error(cudaGetErrorString(status));
}
