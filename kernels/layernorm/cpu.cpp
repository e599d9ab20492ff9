// Each thread processes entire rows, so the second pass over a row hits the cache.
#include <cmath>

#include "common/cpu_rows.hpp"

namespace {

using kernels::FloatChunk;

// `m2` is the sum of squared deviations from `mean`.
struct Moments {
  double count, mean, m2;

  void merge(const Moments& other) {
    const double delta = other.mean - mean;
    const double weight_fraction = other.count / (count + other.count);
    m2 += other.m2 + delta * delta * count * weight_fraction;
    mean += delta * weight_fraction;
    count += other.count;
  }
};

}  // namespace

void solve(const KBENCH_T* input, const KBENCH_T* weight, const KBENCH_T* bias, KBENCH_T* output,
           long rows, long cols, float eps) {
  const auto reduce = [](const FloatChunk& x) {
    const float mean = x.mean();
    return Moments{static_cast<double>(x.size()), mean, (x - mean).square().sum()};
  };
  const auto map = [=](const FloatChunk& x, const Moments& row_aggregate,
                       long first_col) -> FloatChunk {
    const auto inverse_std =
        static_cast<float>(1 / std::sqrt(row_aggregate.m2 / row_aggregate.count + eps));
    return (x - static_cast<float>(row_aggregate.mean)) * inverse_std *
               kernels::load_floats(weight + first_col, x.size()) +
           kernels::load_floats(bias + first_col, x.size());
  };
  kernels::map_rows(input, output, rows, cols, reduce, map);
}
