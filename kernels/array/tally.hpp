#pragma once

#include <cstdint>

#include "headrace/parts/bytes.hpp"
#include "headrace/parts/element.hpp"

namespace headrace::kernels {

/// Of fewer than 2^32 numbers. All zeros is that of none.
struct Tally {
  double real = 0;
  /// Of whole numbers: the totals of their upper and of their lower 32 bits.
  std::int64_t upper = 0;
  std::uint64_t lower = 0;
  /// How far from the end the first that is not finite lies, where the last is 1. Or 0.
  std::uint64_t not_finite_from_end = 0;

  template <class T>
  constexpr void add(T number) {
    if constexpr (std::is_integral_v<T>) {
      using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
      upper += static_cast<std::int64_t>(Wide{number} >> 32);
      lower += static_cast<std::uint32_t>(number);
    } else {
      real += number;
    }
  }
};

/// The numbers are aligned for their type.
Tally tally(Bytes numbers, Element element);

namespace cuda {

/// `total` starts at zero.
void tally(Stream stream, Bytes numbers, Element element, Tally* total);

}  // namespace cuda
}  // namespace headrace::kernels
