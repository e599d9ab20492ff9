// Each thread processes entire rows, so the second pass over a row hits the cache.
#include "common/softmax_cpu.hpp"

void solve(const KBENCH_T* input, KBENCH_T* output, long rows, long cols) {
  kernels::softmax_cpu(input, output, rows, cols);
}
