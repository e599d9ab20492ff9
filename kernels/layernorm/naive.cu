// One warp per row, which it reads three times. KBENCH_T is the case's element type.
__device__ float warp_reduce_sum(float value) {
  for (int lane_mask = 1; lane_mask < 32; lane_mask *= 2)
    value += __shfl_xor_sync(~0u, value, lane_mask);
  return value;
}

__global__ void layernorm(const KBENCH_T* input, const KBENCH_T* weight, const KBENCH_T* bias,
                          KBENCH_T* output, long cols, float eps) {
  const auto load = [&](long i) { return static_cast<float>(input[blockIdx.x * cols + i]); };
  float sum = 0, squared_deviations = 0;
  for (long i = threadIdx.x; i < cols; i += 32) sum += load(i);
  const float mean = warp_reduce_sum(sum) / cols;
  for (long i = threadIdx.x; i < cols; i += 32)
    squared_deviations += (load(i) - mean) * (load(i) - mean);
  const float inverse_std = rsqrtf(warp_reduce_sum(squared_deviations) / cols + eps);
  for (long i = threadIdx.x; i < cols; i += 32) {
    output[blockIdx.x * cols + i] = fmaf((load(i) - mean) * inverse_std, weight[i], bias[i]);
  }
}

void solve(const KBENCH_T* input, const KBENCH_T* weight, const KBENCH_T* bias, KBENCH_T* output,
           int rows, long cols, float eps) {
  layernorm<<<rows, 32>>>(input, weight, bias, output, cols, eps);
}
