#pragma once

#include <vector>

#include "headrace/parts/archive.hpp"
#include "headrace/parts/painter.hpp"

namespace headrace {

/// The mean level of frame after frame, in no more points than a plot can show. When there would be
/// more, each point stands for twice as many frames.
class Brightness {
 public:
  void add(double x, double level);

  [[nodiscard]] std::uint64_t frames_per_point() const { return frames_per_point_; }
  [[nodiscard]] std::vector<Plot::Point> means() const;
  /// Along the brightest frames of the points, and back along the darkest.
  [[nodiscard]] std::vector<Plot::Point> outline() const;

  void save(StateWriter& out) const { out(frames_per_point_, points_); }
  void load(StateReader& in) { in(frames_per_point_, points_); }

 private:
  struct Point {
    double frames = 0;
    double x_sum = 0;
    double sum = 0;
    double least = 255;
    double most = 0;

    void take_in(const Point& other);
    void save(StateWriter& out) const { out(frames, x_sum, sum, least, most); }
    void load(StateReader& in) { in(frames, x_sum, sum, least, most); }
  };

  std::uint64_t frames_per_point_ = 1;
  std::vector<Point> points_;
};

}  // namespace headrace
