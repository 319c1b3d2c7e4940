#include "kernels/matrix/centre.hpp"

#include "kernels/array/numbers.hpp"
#include "kernels/simd.hpp"

namespace headrace::kernels {
namespace {

/// Calls `visit` with each row's index, each column's, and the number there.
template <class Visit>
void for_each_number(const Numbers numbers, const Visit& visit) {
  with_type(numbers.element, [&](auto zero) {
    using From = decltype(zero);
    for (std::size_t y = 0; y < numbers.rows; ++y) {
      const auto* const row = reinterpret_cast<const From*>(numbers.row(y).data);
      for (std::size_t x = 0; x < numbers.columns; ++x)
        visit(y, x, static_cast<double>(static_cast<Working<From>>(row[x])));
    }
  });
}

template <class T>
void subtract_as(const Numbers& numbers, const double* centre, const Grid<T> into) {
  for_each_number(numbers, [=](std::size_t y, std::size_t x, double number) {
    into.row(y)[x] = static_cast<T>(centre != nullptr ? number - centre[x] : number);
  });
}

HEADRACE_VECTORISED void add_each(const Numbers& numbers, const double* origin, double* sums) {
  for_each_number(numbers, [=](std::size_t /*y*/, std::size_t x, double number) {
    sums[x] += number - origin[x];
  });
}

HEADRACE_VECTORISED void subtract_to_floats(const Numbers& numbers, const double* centre,
                                            const Grid<float>& into) {
  subtract_as(numbers, centre, into);
}

HEADRACE_VECTORISED void subtract_to_doubles(const Numbers& numbers, const double* centre,
                                             const Grid<double>& into) {
  subtract_as(numbers, centre, into);
}

}  // namespace

void add_distances(const Numbers& numbers, const double* origin, double* sums) {
  add_each(numbers, origin, sums);
}

void subtract(const Numbers& numbers, const double* centre, const Grid<float>& into) {
  subtract_to_floats(numbers, centre, into);
}

void subtract(const Numbers& numbers, const double* centre, const Grid<double>& into) {
  subtract_to_doubles(numbers, centre, into);
}

}  // namespace headrace::kernels
