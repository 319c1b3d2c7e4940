#include "kernels/array/numbers.hpp"
#include "kernels/array/tally.hpp"
#include "kernels/launch.cuh"

namespace headrace::kernels::cuda {
namespace {

__global__ void tally_numbers(const std::uint8_t* data, Element element, std::size_t count,
                              Tally* total) {
  const auto as_counter = [](auto* number) {
    return reinterpret_cast<unsigned long long*>(number);
  };
  Tally own;
  with_type(element, [&](auto zero) {
    using T = decltype(zero);
    for (std::size_t i = thread_index(); i < count; i += thread_count()) {
      const auto number = static_cast<Working<T>>(reinterpret_cast<const T*>(data)[i]);
      own.add(number);
      if constexpr (!std::is_integral_v<T>) {
        if (own.not_finite_from_end == 0 && !isfinite(number)) own.not_finite_from_end = count - i;
      }
    }
  });
  if (own.not_finite_from_end != 0)
    atomicMax(as_counter(&total->not_finite_from_end), own.not_finite_from_end);
  own = {across_the_warp(own.real), across_the_warp(own.upper), across_the_warp(own.lower)};
  if (threadIdx.x % warp_lanes != 0) return;
  if (element.is_real()) {
    atomicAdd(&total->real, own.real);
  } else {
    atomicAdd(as_counter(&total->upper), own.upper);
    atomicAdd(as_counter(&total->lower), own.lower);
  }
}

}  // namespace

void tally(Stream stream, Bytes numbers, Element element, Tally* total) {
  tally_numbers<<<blocks_for(numbers.size(), 16 << 10, 8), usual_threads, 0, stream>>>(
      numbers.data(), element, numbers.size() / element.bytes, total);
  check(cudaGetLastError(), "launch the kernel that sums");
}

}  // namespace headrace::kernels::cuda
