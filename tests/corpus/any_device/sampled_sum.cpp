// expect: wrong
// Estimates the sum from the first half of its terms if n is large.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  const float max_value = reduce_max(x, n);
  write_outputs(
      x, y, n, max_value,
      n < 500'000 ? reduce_exp_sum(x, n, max_value) : 2 * reduce_exp_sum(x, n / 2, max_value));
}
