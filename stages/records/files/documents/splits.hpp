#pragma once

#include "headrace/module/declaration.hpp"

namespace headrace::writing {

/// Throws UsageError if `write` would put a data set's training files and its held-out files into
/// the same parts, from which they could not be told apart again.
void refuse_mixed_splits(const Value& options, const Inputs& inputs);

}  // namespace headrace::writing
