#include <kbench/reference.hpp>

using kbench::Index;

void reference(kbench::Input input, kbench::Input weight, kbench::Input bias, kbench::Output output,
               Index rows, Index cols, double eps) {
  const auto count = static_cast<double>(cols);
  const auto sums =
      kbench::reduce_rows(rows, cols, 0.0, kbench::Sum{},
                          [=] KBENCH_FN(Index r, Index c) { return input[r * cols + c]; });
  const double* sum = sums.get();
  const auto squares =
      kbench::reduce_rows(rows, cols, 0.0, kbench::Sum{}, [=] KBENCH_FN(Index r, Index c) {
        const double centred = input[r * cols + c] - sum[r] / count;
        return centred * centred;
      });
  const double* square = squares.get();

  const double summing = 16 + 2 * fmin(sqrt(count), 1000);
  kbench::for_each(rows * cols, [=] KBENCH_FN(Index i) {
    const Index row = i / cols;
    const Index col = i - row * cols;
    const double mean = sum[row] / count;
    const double inverse_deviation = 1 / sqrt(square[row] / count + eps);
    const double standard = (input[i] - mean) * inverse_deviation;
    // An error in the mean grows with `offset`. So does one in a variance that is taken as
    // E[x²] - E[x]², but with its square: that is allowed only while the offset is modest.
    const double offset = fabs(mean) * inverse_deviation;
    const double amplified = offset + fabs(standard) * fmin(offset * offset, 32);
    const double size = fabs(weight[col]) * (1 + fabs(standard)) + fabs(bias[col]);
    const double share = size > 0 ? fabs(weight[col]) / size : 0;
    output.set(i, standard * weight[col] + bias[col], size, {4, summing * (1 + share * amplified)});
  });
}
