#pragma once

#include "headrace/module/stage_folder.hpp"

namespace headrace::writing {

/// Throws UsageError if the inputs are named as the splits of a data set are, and some are for
/// training and others are held out. Parts would mix them beyond repair.
void require_one_kind_of_split(const StageFolder& folder, std::size_t inputs);

}  // namespace headrace::writing
