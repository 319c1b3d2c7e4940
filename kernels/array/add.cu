#include "kernels/array/add_step.hpp"
#include "kernels/launch.cuh"

namespace headrace::kernels::cuda {
namespace {

__global__ void add_pairs(Operands operands, Element type, std::size_t count,
                          unsigned right_count) {
  with_type(type, [&](auto zero) {
    using T = decltype(zero);
    for (std::size_t i = thread_index(); i < count; i += thread_count()) {
      reinterpret_cast<T*>(operands.sums)[i] =
          sum_of<T>(number_at<Working<T>>(operands.left.data(), operands.left_type, i),
                    number_at<Working<T>>(operands.right.data(), operands.right_type,
                                          static_cast<unsigned>(i) % right_count));
    }
  });
}

}  // namespace

void add(Stream stream, const Operands& operands) {
  const std::size_t count = operands.left.size() / operands.left_type.bytes;
  launch_over(stream, count, add_pairs, operands,
              common_type(operands.left_type, operands.right_type), count,
              static_cast<unsigned>(operands.right.size() / operands.right_type.bytes));
}

}  // namespace headrace::kernels::cuda
