#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace headrace::kernels {

/// The instruction sets that CPU kernels are built for, slowest first.
enum class Simd : std::uint8_t { portable, sse4, avx2, avx512 };

std::string_view name_of(Simd target);

/// The targets that this CPU can run, slowest first.
std::vector<Simd> supported_simd();

/// The fastest supported target, or the one that HEADRACE_SIMD names. Throws if that one is not
/// supported.
Simd chosen_simd();

}  // namespace headrace::kernels
