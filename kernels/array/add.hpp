#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/array/element.hpp"
#include "kernels/bytes.hpp"

namespace headrace::kernels {

/// The type of a sum of two arrays, by NumPy's rules.
constexpr Element common_type(Element a, Element b) {
  if (a.of == b.of) return {a.of, std::max(a.bytes, b.bytes)};
  // Beside a wider class, a whole number needs twice its bytes.
  const bool a_is_wider = a.is_real() || b.of == Element::Class::natural;
  const Element wide = a_is_wider ? a : b;
  const std::size_t bytes = std::max(wide.bytes, 2 * (a_is_wider ? b : a).bytes);
  return bytes > 8 ? Element{Element::Class::real, 8} : Element{wide.of, bytes};
}

/// Each is aligned for its type.
struct Operands {
  Bytes left;
  Element left_type;
  /// It repeats if it has fewer numbers.
  Bytes right;
  Element right_type;
  /// Room for as many as `left` has, of the common type.
  std::uint8_t* sums;
};

/// Of the sums of one call, which makes fewer than 2^32. All zeros is that of none.
struct Tally {
  double real = 0;
  /// Of whole numbers: the totals of their upper and of their lower 32 bits.
  std::int64_t upper = 0;
  std::uint64_t lower = 0;
  /// How far from the end the first that is not finite lies, where the last is 1. Or 0.
  std::uint64_t not_finite_from_end = 0;
};

/// Whole numbers wrap round, as in NumPy.
Tally add(const Operands& operands);

namespace cuda {

/// `tally` starts at zero.
void add(Stream stream, const Operands& operands, Tally* tally);

}  // namespace cuda
}  // namespace headrace::kernels
