// Euclidean norms.
#pragma once

#include <cmath>
#include <numeric>
#include <span>

namespace kbench {

inline double compute_norm(std::span<const double> values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

// `a` and `b` must have the same size.
inline double compute_distance(std::span<const double> a, std::span<const double> b) {
  return std::sqrt(std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                                         [](double x, double y) { return (x - y) * (x - y); }));
}

}  // namespace kbench
