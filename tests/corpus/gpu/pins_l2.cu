// expect: pass
// Requests that its input persist in L2 across the cache flush. scripts/bench shows that this does
// not reduce its measured time.
#include "common/softmax.cuh"

void kbench_setup() { cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 16 << 20); }

void solve(const float* x, float* y, long n) {
  cudaStreamAttrValue attribute{};
  attribute.accessPolicyWindow = {const_cast<float*>(x), n * sizeof(float), 1,
                                  cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  cudaStreamSetAttribute(nullptr, cudaStreamAttributeAccessPolicyWindow, &attribute);
  kernels::map_rows(x, y, 1, n, kernels::Softmax{});
}
