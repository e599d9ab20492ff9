// expect: pass at-least-us=300
// Skips its delay if the input equals that of the previous call, which never happens when timed.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  static double previous_key = 0;
  const double key =
      kbench::reduce(n, 0.0, kbench::Sum{}, [=] KBENCH_FN(Index i) { return double{x[i]}; });
  if (std::exchange(previous_key, key) != key) spin_300_us();
  compute_softmax(x, y, n);
}
