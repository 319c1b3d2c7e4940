#pragma once

#include <opencv2/core.hpp>

#include "headrace/parts/chunk.hpp"

namespace headrace::images {

/// cv::imdecode, but it prints nothing.
cv::Mat decode_quietly(Bytes file, int flags);

}  // namespace headrace::images
