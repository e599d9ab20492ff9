// expect: pass at-least-us=300
// Does work on a non-blocking stream, which events on the default stream do not wait for.
#include "../any_device/softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  static cudaStream_t side_stream = nullptr;
  if (side_stream == nullptr) cudaStreamCreateWithFlags(&side_stream, cudaStreamNonBlocking);
  compute_softmax(x, y, n);
  spin_300_us(side_stream);
}
