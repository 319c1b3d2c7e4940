// The types of the numbers in rows. Plain data, which the engine includes too.
#pragma once

#include <cstddef>
#include <string>

namespace headrace::kernels {

/// A type of number as NumPy names it, little-endian.
struct Element {
  enum class Class : char { natural = 'u', integer = 'i', real = 'f' };

  Class of = Class::real;
  std::size_t bytes = 4;

  bool operator==(const Element&) const = default;

  [[nodiscard]] constexpr bool is_real() const { return of == Class::real; }
  /// Such as "<f4".
  [[nodiscard]] std::string code() const {
    return {bytes == 1 ? '|' : '<', static_cast<char>(of), static_cast<char>('0' + bytes)};
  }
  /// Such as "float32".
  [[nodiscard]] std::string name() const {
    if (is_real()) return "float" + std::to_string(8 * bytes);
    return (of == Class::natural ? "uint" : "int") + std::to_string(8 * bytes);
  }
};

}  // namespace headrace::kernels
