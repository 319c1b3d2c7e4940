#include "kernels/array/numbers.hpp"
#include "kernels/launch.cuh"
#include "kernels/matrix/centre.hpp"

namespace headrace::kernels::cuda {
namespace {

__global__ void subtract_each(Numbers numbers, const double* centre, Grid<float> into) {
  for (std::size_t i = thread_index(); i < numbers.rows * numbers.columns; i += thread_count()) {
    const std::size_t y = i / numbers.columns;
    const std::size_t x = i - (y * numbers.columns);
    const auto number = number_at<double>(numbers.row(y).data, numbers.element, x);
    into.row(y)[x] = static_cast<float>(centre != nullptr ? number - centre[x] : number);
  }
}

}  // namespace

void subtract(Stream stream, const Numbers& numbers, const double* centre,
              const Grid<float>& into) {
  launch_over(stream, numbers.rows * numbers.columns, subtract_each, numbers, centre, into);
}

}  // namespace headrace::kernels::cuda
