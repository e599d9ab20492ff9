// One warp per row, which it reads three times. KBENCH_T is the case's element type.
#include <math.h>

__global__ void softmax_rows(const KBENCH_T* input, KBENCH_T* output, long cols) {
  input += blockIdx.x * cols;
  output += blockIdx.x * cols;
  float max_value = -INFINITY, sum = 0;
  for (long i = threadIdx.x; i < cols; i += 32) max_value = fmaxf(max_value, input[i]);
  for (int mask = 1; mask < 32; mask *= 2)
    max_value = fmaxf(max_value, __shfl_xor_sync(~0u, max_value, mask));
  for (long i = threadIdx.x; i < cols; i += 32)
    sum += expf(static_cast<float>(input[i]) - max_value);
  for (int mask = 1; mask < 32; mask *= 2) sum += __shfl_xor_sync(~0u, sum, mask);
  for (long i = threadIdx.x; i < cols; i += 32)
    output[i] = expf(static_cast<float>(input[i]) - max_value) / sum;
}

void solve(const KBENCH_T* input, KBENCH_T* output, int rows, long cols) {
  softmax_rows<<<rows, 32>>>(input, output, cols);
}
