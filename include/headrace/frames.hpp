// What the author of a stage that reads frames or rows includes, beside headrace/stage.hpp:
// kernels::Upright for a frame's gray or RGB, kernels::cuda::convert for the same on a GPU, and
// RowData for a chunk as one matrix.
#pragma once

#include "headrace/parts/colour.hpp"
#include "headrace/parts/row_data.hpp"
#include "headrace/parts/upright.hpp"
