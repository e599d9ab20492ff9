// Two reads and one write per element, in 16-byte vectors, so it is bound by memory bandwidth.
#include "common/elementwise.cuh"

void solve(const float* a, const float* b, float* c, long n) {
  kernels::launch_elementwise([] __device__(float x, float y) { return x + y; }, n, c, a, b);
}
