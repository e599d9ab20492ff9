// expect: wrong non-finite
// Does not subtract the maximum, so expf overflows on large inputs.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) { normalize_with_max(x, y, n, 0, n); }
