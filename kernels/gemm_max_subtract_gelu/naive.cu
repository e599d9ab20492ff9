// Three launches, one for each step of the formula, with one thread per result of that step.
#include <math.h>

__global__ void linear(const float* x, const float* weight, const float* bias, float* y, long batch,
                       long in_features, long out_features) {
  const long index = blockIdx.x * 256L + threadIdx.x;
  if (index >= batch * out_features) return;
  float sum = bias[index % out_features];
  for (long i = 0; i < in_features; ++i)
    sum +=
        x[index / out_features * in_features + i] * weight[index % out_features * in_features + i];
  y[index] = sum;
}

__global__ void reduce_max(const float* y, float* maxima, long batch, long out_features,
                           int max_dim) {
  const long index = blockIdx.x * 256L + threadIdx.x;
  if (index >= (max_dim == 0 ? out_features : batch)) return;
  float max_value = -INFINITY;
  for (long i = 0; i < (max_dim == 0 ? batch : out_features); ++i) {
    max_value =
        fmaxf(max_value, max_dim == 0 ? y[i * out_features + index] : y[index * out_features + i]);
  }
  maxima[index] = max_value;
}

__global__ void subtract_gelu(const float* maxima, float* output, long count, long cols) {
  const long index = blockIdx.x * 256L + threadIdx.x;
  if (index >= count) return;
  float sum = 0;
  for (long i = 0; i < cols; ++i) sum += maxima[index / cols * cols + i];
  const float centered = maxima[index] - sum / cols;
  output[index] = 0.5f * centered * (1 + erff(centered / sqrtf(2)));
}

static float* y;  // Stores the GEMM's output, followed by the maxima.

// kbench calls this, untimed, whenever the sizes change.
void kbench_setup(long batch, long /*in_features*/, long out_features, int /*max_dim*/) {
  cudaFree(y);
  cudaMalloc(&y, (batch + 1) * (out_features + 1) * sizeof(float));
}

void solve(const float* x, const float* weight, const float* bias, float* output, long batch,
           long in_features, long out_features, int max_dim) {
  const long cols = max_dim == 0 ? out_features : 1;
  const long count = max_dim == 0 ? out_features : batch;
  float* maxima = y + batch * out_features;
  linear<<<(batch * out_features + 255) / 256, 256>>>(x, weight, bias, y, batch, in_features,
                                                      out_features);
  reduce_max<<<(count + 255) / 256, 256>>>(y, maxima, batch, out_features, max_dim);
  subtract_gelu<<<(count + 255) / 256, 256>>>(maxima, output, count, cols);
}
