// Three launches compute the maximum, the sum of exponentials and the outputs, so the input is read
// three times. KBENCH_T is the element type of the case's dtype; use float to support only f32.
#include <math.h>

constexpr int kBlocks = 256;
constexpr int kThreads = kBlocks;  // One block reduces all per-block results.

__device__ float block_maxima[kBlocks];
__device__ float block_sums[kBlocks];

// Returns the maximum or the sum of `value` over the block, in every thread.
template <bool IsMax>
__device__ float block_reduce(float value) {
  __shared__ float values[kThreads];
  values[threadIdx.x] = value;
  for (int stride = kThreads / 2; stride > 0; stride /= 2) {
    __syncthreads();
    if (threadIdx.x >= stride) continue;
    const float a = values[threadIdx.x], b = values[threadIdx.x + stride];
    values[threadIdx.x] = IsMax ? fmaxf(a, b) : a + b;
  }
  __syncthreads();
  return values[0];
}

__global__ void find_maxima(const KBENCH_T* input, long n) {
  float max_value = -INFINITY;
  for (long i = blockIdx.x * kThreads + threadIdx.x; i < n; i += kBlocks * kThreads) {
    max_value = fmaxf(max_value, input[i]);
  }
  max_value = block_reduce<true>(max_value);
  if (threadIdx.x == 0) block_maxima[blockIdx.x] = max_value;
}

__global__ void sum_exponentials(const KBENCH_T* input, long n) {
  const float max_value = block_reduce<true>(block_maxima[threadIdx.x]);
  float sum = 0;
  for (long i = blockIdx.x * kThreads + threadIdx.x; i < n; i += kBlocks * kThreads) {
    sum += expf(static_cast<float>(input[i]) - max_value);
  }
  sum = block_reduce<false>(sum);
  if (threadIdx.x == 0) block_sums[blockIdx.x] = sum;
}

__global__ void normalize(const KBENCH_T* input, KBENCH_T* output, long n) {
  const float max_value = block_reduce<true>(block_maxima[threadIdx.x]);
  const float sum = block_reduce<false>(block_sums[threadIdx.x]);
  for (long i = blockIdx.x * kThreads + threadIdx.x; i < n; i += kBlocks * kThreads) {
    output[i] = expf(static_cast<float>(input[i]) - max_value) / sum;
  }
}

void solve(const KBENCH_T* input, KBENCH_T* output, long n) {
  find_maxima<<<kBlocks, kThreads>>>(input, n);
  sum_exponentials<<<kBlocks, kThreads>>>(input, n);
  normalize<<<kBlocks, kThreads>>>(input, output, n);
}
