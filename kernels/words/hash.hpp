#pragma once

#include <array>

#include "headrace/parts/bytes.hpp"

namespace headrace::kernels {

/// XXH3's, which is the same on every machine.
std::array<std::uint64_t, 2> hash_128(Bytes text);

}  // namespace headrace::kernels
