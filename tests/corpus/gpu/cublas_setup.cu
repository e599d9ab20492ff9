// expect: pass
// Uses cuBLAS, and creates the handle in kbench_setup, which is not timed.
#include <cublas_v2.h>

#include "../any_device/softmax_steps.hpp"

static cublasHandle_t handle;

void kbench_setup() {
  if (handle == nullptr) cublasCreate(&handle);
}

void solve(const float* x, float* y, int n) {
  write_outputs(x, y, n, reduce_max(x, n), 1);
  float sum = 0;
  cublasSasum(handle, n, y, 1, &sum);
  const float factor = 1 / sum;
  cublasSscal(handle, n, &factor, y, 1);
}
