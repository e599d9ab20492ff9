#include <kbench/matmul.hpp>

using kbench::Index;

// A maximum, and the largest error scale among the sums that compete for it.
struct Peak {
  double value, scale;
};

struct Higher {
  KBENCH_FN Peak operator()(const Peak& a, const Peak& b) const {
    return {kbench::Max{}(a.value, b.value), fmax(a.scale, b.scale)};
  }
};

void reference(kbench::Input x, kbench::Input weight, kbench::Input bias, kbench::Output output,
               Index batch, Index in_features, Index out_features, Index max_dim) {
  const kbench::Product product(
      batch, in_features, out_features,
      [=] KBENCH_FN(Index row, Index i) { return x[row * in_features + i]; },
      [=] KBENCH_FN(Index col, Index i) { return weight[col * in_features + i]; });
  const auto terms = product.elements();

  // The maxima keep their dimension: they are one row, or one column.
  const Index rows = max_dim == 0 ? 1 : batch;
  const Index cols = max_dim == 0 ? out_features : 1;
  const auto peaks =
      kbench::reduce_rows(rows * cols, max_dim == 0 ? batch : out_features, Peak{-HUGE_VAL, 0},
                          Higher{}, [=] KBENCH_FN(Index kept, Index along) {
                            const Index col = max_dim == 0 ? kept : along;
                            const kbench::Terms y = terms(max_dim == 0 ? along : kept, col) +
                                                    kbench::Terms::of(bias[col]);
                            return Peak{y.sum, y.scale() * y.roundings().math};
                          });
  const Peak* peak = peaks.get();
  const auto totals = kbench::reduce_rows(
      rows, cols, kbench::Terms{}, kbench::Sum{}, [=] KBENCH_FN(Index r, Index c) {
        return kbench::Terms::of(peak[r * cols + c].value / static_cast<double>(cols));
      });
  const kbench::Terms* total = totals.get();
  const auto noises =
      kbench::reduce_rows(rows, cols, 0.0, kbench::Sum{}, [=] KBENCH_FN(Index r, Index c) {
        return pow(peak[r * cols + c].scale / static_cast<double>(cols), 2);
      });
  const double* noise = noises.get();

  kbench::for_each(rows * cols, [=] KBENCH_FN(Index i) {
    const kbench::Terms& mean = total[i / cols];
    const double centred = peak[i].value - mean.sum;
    // In f32 roundings: of the maximum, of those in the mean, and of taking the mean. GELU's slope
    // is at most 1.13.
    const double roundings =
        1.13 * (peak[i].scale + sqrt(noise[i / cols]) + mean.scale() * mean.roundings().math);
    const double scale = fabs(peak[i].value) + fabs(mean.sum) + 1e-30;
    output.set(i, centred * erfc(-centred / sqrt(2.0)) / 2, scale, {4, roundings / scale});
  });
}
