#include "kernels/array/add_step.hpp"
#include "kernels/launch.cuh"

namespace headrace::kernels::cuda {
namespace {

constexpr unsigned block_threads = 256;

template <class Number>
__device__ Number across_the_warp(Number number) {
  for (unsigned distance = warp_lanes / 2; distance > 0; distance /= 2) {
    number += __shfl_down_sync(whole_warp, number, distance);
  }
  return number;
}

template <class T>
__global__ void add_pairs(Operands operands, std::size_t count, unsigned right_count,
                          Tally* total) {
  const auto as_counter = [](auto* number) {
    return reinterpret_cast<unsigned long long*>(number);
  };
  Tally tally;
  for (std::size_t i = blockIdx.x * block_threads + threadIdx.x; i < count;
       i += gridDim.x * block_threads) {
    const T sum = sum_of<T>(number_at<Working<T>>(operands.left.data(), operands.left_type, i),
                            number_at<Working<T>>(operands.right.data(), operands.right_type,
                                                  static_cast<unsigned>(i) % right_count));
    reinterpret_cast<T*>(operands.sums)[i] = sum;
    count_in(tally, sum);
    if constexpr (!std::is_integral_v<T>) {
      if (tally.not_finite_from_end == 0 && !isfinite(static_cast<Working<T>>(sum)))
        tally.not_finite_from_end = count - i;
    }
  }
  if (tally.not_finite_from_end != 0)
    atomicMax(as_counter(&total->not_finite_from_end), tally.not_finite_from_end);
  tally = {across_the_warp(tally.real), across_the_warp(tally.upper), across_the_warp(tally.lower)};
  if (threadIdx.x % warp_lanes != 0) return;
  if constexpr (std::is_integral_v<T>) {
    atomicAdd(as_counter(&total->upper), tally.upper);
    atomicAdd(as_counter(&total->lower), tally.lower);
  } else {
    atomicAdd(&total->real, tally.real);
  }
}

}  // namespace

void add(Stream stream, const Operands& operands, Tally* tally) {
  using Kernel = void (*)(Operands, std::size_t, unsigned, Tally*);
  const Element type = common_type(operands.left_type, operands.right_type);
  const auto of_width = [&type](Kernel one, Kernel two, Kernel four, Kernel eight) {
    return type.bytes == 1 ? one : type.bytes == 2 ? two : type.bytes == 4 ? four : eight;
  };
  Kernel kernel = of_width(add_pairs<std::uint8_t>, add_pairs<std::uint16_t>,
                           add_pairs<std::uint32_t>, add_pairs<std::uint64_t>);
  if (type.of == Element::Class::integer)
    kernel = of_width(add_pairs<std::int8_t>, add_pairs<std::int16_t>, add_pairs<std::int32_t>,
                      add_pairs<std::int64_t>);
  if (type.is_real())
    kernel = of_width(nullptr, add_pairs<Half>, add_pairs<float>, add_pairs<double>);
  kernel<<<blocks_for(operands.left.size(), 16 << 10, 8), block_threads, 0, stream>>>(
      operands, operands.left.size() / operands.left_type.bytes,
      static_cast<unsigned>(operands.right.size() / operands.right_type.bytes), tally);
  check(cudaGetLastError(), "launch the kernel that adds");
}

}  // namespace headrace::kernels::cuda
