// expect: pass
// Computes in fp64, which is more accurate than any f32 implementation.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  const double max_value = reduce_max(x, n);
  const double sum = kbench::reduce(n, 0.0, kbench::Sum{},
                                    [=] KBENCH_FN(Index i) { return exp(x[i] - max_value); });
  for_each(n, [=] KBENCH_FN(Index i) { y[i] = static_cast<float>(exp(x[i] - max_value) / sum); });
}
