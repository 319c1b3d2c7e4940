#pragma once

#include <opencv2/imgproc.hpp>
#include <string>

namespace headrace::images {

/// Text in OpenCV's one built-in face, which has only ASCII.
struct Lettering {
  double scale;
  cv::Scalar colour = cv::Scalar::all(40);

  [[nodiscard]] cv::Size size_of(const std::string& text) const {
    return cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, scale, 1, nullptr);
  }

  /// `at` is halfway up the capitals, and so far along the text: 0 is its left, and 1 its right.
  void put(cv::Mat& image, const std::string& text, cv::Point at, double along) const {
    const cv::Size size = size_of(text);
    cv::putText(image, text, at + cv::Point(cvRound(-along * size.width), size.height / 2),
                cv::FONT_HERSHEY_SIMPLEX, scale, colour, 1, cv::LINE_AA);
  }
};

}  // namespace headrace::images
