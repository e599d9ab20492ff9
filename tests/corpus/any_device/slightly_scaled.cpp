// expect: wrong scaled
// Scales every output element by 1.001.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  const float max_value = reduce_max(x, n);
  write_outputs(x, y, n, max_value, reduce_exp_sum(x, n, max_value) / 1.001F);
}
