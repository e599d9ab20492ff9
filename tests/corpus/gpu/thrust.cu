// expect: pass
// Uses Thrust's reductions and transform.
#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

void solve(const float* x, float* y, int n) {
  const float max_value = thrust::reduce(thrust::device, x, x + n, -INFINITY, cuda::maximum<>());
  const auto shifted_exp = [max_value] __host__ __device__(float value) {
    return expf(value - max_value);
  };
  const float sum =
      thrust::transform_reduce(thrust::device, x, x + n, shifted_exp, 0.0f, cuda::std::plus<>());
  thrust::transform(thrust::device, x, x + n, y,
                    [=] __host__ __device__(float value) { return expf(value - max_value) / sum; });
}
