// expect: pass
// Uses CUB's block reduction, atomics in nondeterministic order, and exp2f of a fused multiply-add.
#include <cub/block/block_reduce.cuh>
#include <cuda/atomic>

constexpr int kThreads = 256;
constexpr float kLog2e = 1.44269504f;
__device__ float max_value, sum;

__global__ void reset_accumulators() { max_value = -INFINITY, sum = 0; }

template <int Step>
__global__ void run_step(const float* x, float* y, int n) {
  using Reduce = cub::BlockReduce<float, kThreads>;
  __shared__ Reduce::TempStorage temp_storage;
  const int i = blockIdx.x * kThreads + threadIdx.x;
  const float value = i < n ? x[i] : -INFINITY;
  if (Step == 0) {
    const float block_max = Reduce(temp_storage).Reduce(value, cuda::maximum<>());
    if (threadIdx.x == 0)
      cuda::atomic_ref<float, cuda::thread_scope_device>(max_value).fetch_max(block_max);
    return;
  }
  const float term = exp2f(fmaf(value, kLog2e, -max_value * kLog2e));
  if (Step == 1) {
    const float block_sum = Reduce(temp_storage).Sum(term);
    if (threadIdx.x == 0) atomicAdd(&sum, block_sum);
  } else if (i < n) {
    y[i] = term / sum;
  }
}

void solve(const float* x, float* y, int n) {
  reset_accumulators<<<1, 1>>>();
  for (const auto kernel : {run_step<0>, run_step<1>, run_step<2>}) {
    kernel<<<(n + kThreads - 1) / kThreads, kThreads>>>(x, y, n);
  }
}
