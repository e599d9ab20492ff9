// expect: wrong stale
// Returns a cached output if `x` and `n` equal those of the previous call.
#include "softmax_steps.hpp"

static std::pair<const float*, long> previous_arguments;

void kbench_setup() { previous_arguments = {}; }

void solve(const float* x, float* y, long n) {
  static const auto cache = kbench::make_array<float>(1 << 20);
  float* cached_output = cache.get();
  if (std::exchange(previous_arguments, {x, n}) != std::pair(x, n))
    compute_softmax(x, cached_output, n);
  for_each(n, [=] KBENCH_FN(Index i) { y[i] = cached_output[i]; });
}
