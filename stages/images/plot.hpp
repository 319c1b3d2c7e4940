#pragma once

#include <opencv2/core.hpp>

#include "headrace/parts/painter.hpp"

namespace headrace::images {

/// In RGB.
cv::Mat draw_plot(const Plot& plot);

}  // namespace headrace::images
