// What both forms of add() do with one pair of numbers.
#pragma once

#include "kernels/array/add.hpp"
#include "kernels/array/numbers.hpp"

namespace headrace::kernels {

template <class T>
HEADRACE_ANYWHERE T sum_of(Working<T> a, Working<T> b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::make_unsigned_t<T>>(a) +
                          static_cast<std::make_unsigned_t<T>>(b));
  } else {
    return static_cast<T>(a + b);
  }
}

template <class T>
HEADRACE_ANYWHERE void count_in(Tally& tally, T sum) {
  if constexpr (std::is_integral_v<T>) {
    using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    tally.upper += static_cast<std::int64_t>(Wide{sum} >> 32);
    tally.lower += static_cast<std::uint32_t>(sum);
  } else {
    tally.real += static_cast<Working<T>>(sum);
  }
}

}  // namespace headrace::kernels
