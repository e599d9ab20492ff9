// Evaluates the formula directly, with one thread per element. KBENCH_T is the case's element type.
#include <math.h>

__device__ float softplus(float v, float beta) {
  return beta * v > 20 ? v : log1pf(expf(beta * v)) / beta;
}

__global__ void softclip(const KBENCH_T* input, KBENCH_T* output, long n, float min_val,
                         float max_val, float beta) {
  const long i = blockIdx.x * 256L + threadIdx.x;
  if (i >= n) return;
  const float x = input[i];
  output[i] = x + softplus(min_val - x, beta) - softplus(x - max_val, beta);
}

void solve(const KBENCH_T* input, KBENCH_T* output, long n, float min_val, float max_val,
           float beta) {
  softclip<<<(n + 255) / 256, 256>>>(input, output, n, min_val, max_val, beta);
}
