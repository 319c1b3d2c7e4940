#pragma once

#include "kernels/text/word_count.hpp"

namespace headrace::kernels {

/// Fills in lines, words and chars only.
using WordCounter = WordTally (*)(Bytes text);

/// The Highway form for `target`, or null for the portable target.
WordCounter simd_word_counter(Simd target);

}  // namespace headrace::kernels
