// Reference softmax of each row, with the rounding error that a correct f32 implementation can
// have.
#pragma once

#include <kbench/reference.hpp>

namespace kernels {

inline void softmax_reference(kbench::Input input, kbench::Output output, kbench::Index rows,
                              kbench::Index cols) {
  using kbench::Index;
  const auto maxima =
      kbench::reduce_rows(rows, cols, -HUGE_VAL, kbench::Max{},
                          [=] KBENCH_FN(Index r, Index c) { return input[r * cols + c]; });
  const double* row_max = maxima.get();
  const auto sums = kbench::reduce_rows(
      rows, cols, 0.0, kbench::Sum{},
      [=] KBENCH_FN(Index r, Index c) { return exp(input[r * cols + c] - row_max[r]); });
  const double* sum = sums.get();

  // A sequential sum has an error of about sqrt(cols) roundings. The cap keeps the tolerance below
  // f16's unit roundoff, and still admits a sequential sum of a few million terms. Longer sums also
  // have a bias that grows with the square of their length; the second term admits one block of 256
  // threads that each sum cols / 256 terms.
  const double chain_length = static_cast<double>(cols) / 256;
  const double sum_roundings = 2 * fmin(sqrt(static_cast<double>(cols)), 1500) +
                               fmin(0.01 * chain_length * chain_length * 0x1p-24, 1e5);
  kbench::for_each(rows * cols, [=] KBENCH_FN(Index i) {
    const Index row = rows == 1 ? 0 : i / cols;
    const double x = input[i];
    const double value = exp(x - row_max[row]) / sum[row];
    // exp turns an absolute error in its argument into a relative error. An implementation rounds
    // either x - max, or x and max separately if it first scales both by log2(e).
    const double distance_to_max = fmin(row_max[row] - x, 200);
    const double magnitude = fmin(fabs(x) + fabs(row_max[row]), 1024);
    output.set(i, value, value,
               {2 + distance_to_max, 16 + 3 * distance_to_max + 2 * magnitude + sum_roundings});
  });
}

}  // namespace kernels
