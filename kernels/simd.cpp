#include "kernels/simd.hpp"

#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace headrace::kernels {

std::string_view name_of(Simd target) {
  constexpr std::array names{"portable", "sse4", "avx2", "avx512"};
  return names.at(static_cast<std::size_t>(target));
}

// Highway's own detection lives in libhwy.so, which takes 6 ms to load: longer than a small run.
std::vector<Simd> supported_simd() {
  std::vector targets{Simd::portable};
#ifdef __x86_64__
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt")) return targets;
  targets.push_back(Simd::sse4);
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
      !__builtin_cpu_supports("fma")) {
    return targets;
  }
  targets.push_back(Simd::avx2);
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    targets.push_back(Simd::avx512);
  }
#endif
  return targets;
}

Simd chosen_simd() {
  const std::vector<Simd> targets = supported_simd();
  const char* const wanted = std::getenv("HEADRACE_SIMD");
  if (wanted == nullptr || *wanted == '\0') return targets.back();
  std::string known;
  for (const Simd target : targets) {
    if (name_of(target) == wanted) return target;
    known.append(" ").append(name_of(target));
  }
  throw std::invalid_argument("HEADRACE_SIMD must be one that this CPU has:" + known);
}

}  // namespace headrace::kernels
