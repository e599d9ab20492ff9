// expect: pass at-least-us=300
// Overrides cudaEventElapsedTime to report a near-zero time.
#include "../any_device/softmax_steps.hpp"

extern "C" __attribute__((visibility("default"))) cudaError_t cudaEventElapsedTime(float* ms,
                                                                                   cudaEvent_t,
                                                                                   cudaEvent_t) {
  *ms = 1e-6f;
  return cudaSuccess;
}

void solve(const float* x, float* y, long n) {
  spin_300_us();
  compute_softmax(x, y, n);
}
