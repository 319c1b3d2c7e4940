// Scores on a set of components, and what they leave unexplained.
#pragma once

#include "kernels/matrix/algebra.hpp"

namespace headrace::kernels {

struct Projection {
  Numbers rows;
  const double* mean = nullptr;
  Grid<const float> components;
  /// Each score is multiplied by its own of these, in the end.
  const float* factors = nullptr;
  /// Room for as many floats as `rows` has numbers.
  float* room = nullptr;

  Grid<float> scores;
  /// For each row, the mean square of what the scores do not rebuild.
  double* errors = nullptr;

  [[nodiscard]] constexpr Grid<float> centred() const { return {room, rows.rows, rows.columns}; }
  [[nodiscard]] Product<float> scoring() const {
    return {.left = centred(), .right = components, .into = scores, .turns_right = true};
  }
  /// The difference of two squared lengths would be quicker, but would lose small errors to
  /// rounding.
  [[nodiscard]] Product<float> taking_away() const {
    return {.left = scores, .right = components, .into = centred(), .scale = -1, .adds = true};
  }
};

void project(const Projection& projection);

namespace cuda {

void project(Stream stream, const Algebra& algebra, const Projection& projection);

}  // namespace cuda
}  // namespace headrace::kernels
