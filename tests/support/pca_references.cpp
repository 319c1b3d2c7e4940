#include "tests/support/pca_references.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

namespace headrace::test {
namespace {

/// to = keep · to + factor · from
void mix(Vector& to, double keep, double factor, const Vector& from) {
  for (std::size_t i = 0; i < to.size(); ++i) to[i] = (keep * to[i]) + (factor * from[i]);
}

/// Sets the mean and the total variance, and returns the centred samples.
Samples centred(Samples samples, bool centres, PlainPca& pca) {
  const auto n = static_cast<double>(samples.size());
  pca.mean.assign(samples[0].size(), 0);
  for (const Vector& sample : samples) mix(pca.mean, 1, centres ? 1 : 0, sample);
  for (double& sum : pca.mean) sum /= n;
  for (Vector& sample : samples) {
    mix(sample, 1, -1, pca.mean);
    pca.total_variance += dot(sample, sample) / std::max(1.0, n - 1);
  }
  return samples;
}

/// Turns `companions`, if there are any, in the same way.
void make_orthogonal(Samples& rows, Samples& companions) {
  const auto turn = [](Vector& a, Vector& b, double angle) {
    const Vector before = a;
    mix(a, std::cos(angle), -std::sin(angle), b);
    mix(b, std::cos(angle), std::sin(angle), before);
  };
  double squares = 0;
  for (const Vector& row : rows) squares += dot(row, row);
  for (bool turned = true; std::exchange(turned, false);) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const double across = dot(rows[i], rows[j]);
        if (std::abs(across) <= 1e-15 * squares) continue;
        const double angle =
            std::atan(2 * across / (dot(rows[j], rows[j]) - dot(rows[i], rows[i]))) / 2;
        turn(rows[i], rows[j], angle);
        if (!companions.empty()) turn(companions[i], companions[j], angle);
        turned = true;
      }
    }
  }
}

void keep_largest(std::vector<std::pair<double, Vector>> found, std::size_t count, PlainPca& pca) {
  std::ranges::sort(found, std::greater());
  for (auto& [variance, vector] : found) {
    if (pca.variances.size() == count || variance <= 1e-7 * found[0].first) break;
    const double largest = std::ranges::max(vector, {}, [](double x) { return std::abs(x); });
    mix(vector, std::copysign(1 / std::sqrt(dot(vector, vector)), largest), 0, vector);
    pca.components.push_back(vector);
    pca.variances.push_back(variance);
  }
}

}  // namespace

double dot(const Vector& a, const Vector& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

PlainPca exact_pca(const Samples& samples, std::size_t count, bool centres) {
  PlainPca pca;
  Samples rows = centred(samples, centres, pca);
  Samples axes;
  if (const std::size_t columns = pca.mean.size(); columns < samples.size()) {
    Samples turned(columns);
    axes.assign(columns, Vector(columns));
    for (std::size_t x = 0; x < columns; ++x) {
      axes[x][x] = 1;
      for (const Vector& row : rows) turned[x].push_back(row[x]);
    }
    rows = turned;
  }
  make_orthogonal(rows, axes);
  std::vector<std::pair<double, Vector>> found;
  found.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    found.emplace_back(
        dot(rows[i], rows[i]) / std::max(1.0, static_cast<double>(samples.size()) - 1),
        axes.empty() ? rows[i] : axes[i]);
  }
  keep_largest(found, count, pca);
  return pca;
}

PlainPca plain_ccipca(const Samples& samples, std::size_t count, bool centres, double amnesia) {
  PlainPca pca;
  centred(samples, centres, pca);
  Vector mean(pca.mean.size());
  Samples vectors;
  double n = 0;
  for (Vector u : samples) {
    const double l = std::min(amnesia, std::max(0.0, (++n - 2) / 2));
    for (std::size_t x = 0; centres && x < u.size(); ++x) mean[x] += (u[x] - mean[x]) / n;
    mix(u, 1, -1, mean);
    const double before = dot(u, u);
    for (Vector& v : vectors) {
      mix(v, (n - 1 - l) / n, (1 + l) / n * dot(u, v) / std::sqrt(dot(v, v)), u);
      mix(u, 1, -dot(u, v) / dot(v, v), v);
    }
    if (vectors.size() == count || dot(u, u) <= 1e-10 * before) continue;
    mix(vectors.emplace_back(u), 0, (1 + l) / n * std::sqrt(dot(u, u)), u);
  }
  std::vector<std::pair<double, Vector>> found;
  found.reserve(vectors.size());
  for (const Vector& v : vectors) found.emplace_back(std::sqrt(dot(v, v)), v);
  keep_largest(found, count, pca);
  return pca;
}

double captured_variance(const Samples& samples, Samples components) {
  PlainPca unused;
  Samples none;
  make_orthogonal(components, none);
  double sum = 0;
  for (const Vector& sample : centred(samples, true, unused)) {
    for (const Vector& axis : components) sum += std::pow(dot(sample, axis), 2) / dot(axis, axis);
  }
  return sum / static_cast<double>(samples.size() - 1);
}

Samples random_samples(std::size_t count, std::size_t columns, std::size_t rank, double noise,
                       double offset) {
  std::mt19937 random(count + columns);
  std::normal_distribution<double> normal;
  const auto any_vector = [&] {
    Vector vector(columns);
    for (double& number : vector) number = normal(random);
    return vector;
  };
  Samples directions(rank);
  std::ranges::generate(directions, any_vector);
  Samples samples(count, Vector(columns, offset));
  for (Vector& sample : samples) {
    mix(sample, 1, noise, any_vector());
    for (std::size_t i = 0; i < rank; ++i)
      mix(sample, 1, normal(random) / static_cast<double>(i + 1), directions[i]);
  }
  return samples;
}

}  // namespace headrace::test
