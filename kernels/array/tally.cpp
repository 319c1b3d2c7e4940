#include "kernels/array/tally.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/array/numbers.hpp"
#include "kernels/simd.hpp"

namespace headrace::kernels {
namespace {

template <class T>
double real_sum(std::span<const T> numbers) {
  std::array<double, 16> lanes{};  // So that one addition need not wait for the last.
  std::size_t i = 0;
  for (; i + lanes.size() <= numbers.size(); i += lanes.size()) {
    for (std::size_t lane = 0; lane < lanes.size(); ++lane)
      lanes[lane] += static_cast<Working<T>>(numbers[i + lane]);
  }
  for (; i < numbers.size(); ++i) lanes[0] += static_cast<Working<T>>(numbers[i]);
  return std::accumulate(lanes.begin(), lanes.end(), 0.0);
}

HEADRACE_VECTORISED Tally tally_any(Bytes bytes, Element element) {
  return with_type(element, [bytes](auto zero) {
    using T = decltype(zero);
    const std::span numbers(reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T));
    Tally total;
    if constexpr (std::is_integral_v<T>) {
      for (const T number : numbers) total.add(number);
    } else if (total.real = real_sum(numbers); !std::isfinite(total.real)) {
      const auto is_finite = [](T number) { return std::isfinite(static_cast<double>(number)); };
      total.not_finite_from_end = numbers.end() - std::ranges::find_if_not(numbers, is_finite);
    }
    return total;
  });
}

}  // namespace

Tally tally(Bytes numbers, Element element) { return tally_any(numbers, element); }

}  // namespace headrace::kernels
