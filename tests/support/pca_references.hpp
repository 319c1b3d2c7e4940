// Principal components the plain way, in float64.
#pragma once

#include <cstddef>
#include <vector>

namespace headrace::test {

using Vector = std::vector<double>;
using Samples = std::vector<Vector>;

struct PlainPca {
  Vector mean;
  /// In falling order of variance. The largest entry of each is positive.
  Samples components = {};
  Vector variances = {};
  double total_variance = 0;
};

double dot(const Vector& a, const Vector& b);

/// Up to `count` components, leaving out those under 1e-7 of the first. It turns pairs of rows, or
/// of columns, until all are orthogonal.
PlainPca exact_pca(const Samples& samples, std::size_t count, bool centres = true);
/// One sample at a time.
PlainPca plain_ccipca(const Samples& samples, std::size_t count, bool centres, double amnesia);

/// The variance of the samples inside the span of the components.
double captured_variance(const Samples& samples, Samples components);

/// Seeded. `rank` directions with falling weights, plus `noise` in every direction, about `offset`.
Samples random_samples(std::size_t count, std::size_t columns, std::size_t rank, double noise,
                       double offset = 0);

}  // namespace headrace::test
