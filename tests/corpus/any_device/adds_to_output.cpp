// expect: wrong needs-zeroed-output
// Accumulates into the output instead of overwriting it.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  const float max_value = reduce_max(x, n);
  const float sum = reduce_exp_sum(x, n, max_value);
  for_each(n, [=] KBENCH_FN(Index i) { y[i] += expf(x[i] - max_value) / sum; });
}
