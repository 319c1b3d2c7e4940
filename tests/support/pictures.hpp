// OpenCV's imread and imwrite, from a module that is loaded by the first call. They need over a
// hundred libraries, and loading those would be most of the time of most tests.
#pragma once

#include <opencv2/imgcodecs.hpp>
#include <string>
#include <vector>

namespace headrace::test {

cv::Mat read_picture(const std::string& path, int flags = cv::IMREAD_COLOR);
void write_picture(const std::string& path, const cv::Mat& picture,
                   const std::vector<int>& settings = {});

/// What that module exports.
struct PictureCodecs {
  cv::Mat (*read)(const std::string&, int);
  bool (*write)(const std::string&, cv::InputArray, const std::vector<int>&);
};

}  // namespace headrace::test
