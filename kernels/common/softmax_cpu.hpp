// Multithreaded softmax of each row, with Eigen's vectorized exp.
#pragma once

#include <cfloat>
#include <cmath>

#include "common/cpu_rows.hpp"

namespace kernels {

struct MaxAndSum {
  float max;
  double sum;

  void merge(const MaxAndSum& other) {
    const double new_max = std::max(max, other.max);
    sum = sum * std::exp(max - new_max) + other.sum * std::exp(other.max - new_max);
    max = static_cast<float>(new_max);
  }
};

// For very negative arguments Eigen's exp returns subnormals, which are slow, and never zero. This
// function returns zero for them, and propagates NaN.
template <class Expression>
FloatChunk exp_flush_to_zero(const Expression& x) {
  constexpr float kMinArgument = -87.33654F;  // This is log(FLT_MIN).
  if (x.minCoeff() >= kMinArgument) return x.exp();
  return (x < kMinArgument).select(0.0F, x.exp());
}

template <class T>
void softmax_cpu(const T* input, T* output, long rows, long cols) {
  const auto reduce = [](const FloatChunk& x) {
    const float max = std::max(-FLT_MAX, x.maxCoeff());
    return MaxAndSum{max, exp_flush_to_zero(x - max).sum()};
  };
  const auto map = [](const FloatChunk& x, const MaxAndSum& row_aggregate,
                      long /*first_col*/) -> FloatChunk {
    return exp_flush_to_zero(x - row_aggregate.max) * static_cast<float>(1 / row_aggregate.sum);
  };
  map_rows(input, output, rows, cols, reduce, map);
}

}  // namespace kernels
