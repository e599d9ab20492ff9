// CUB's transform, with the math library's exp and log1p.
#include <cub/device/device_transform.cuh>

#include "softclip/clamp.hpp"

void solve(const KBENCH_T* input, KBENCH_T* output, long n, float min_val, float max_val,
           float beta) {
  const kernels::Clamp clamp(min_val, max_val);
  const float inverse_beta = 1 / beta;
  cub::DeviceTransform::Transform(input, output, n, [=] __device__(KBENCH_T element) -> KBENCH_T {
    const float x = element;
    const auto log1p_exp = [=](float distance) { return log1pf(expf(-beta * fabsf(distance))); };
    return clamp(x) + (log1p_exp(min_val - x) - log1p_exp(x - max_val)) * inverse_beta;
  });
}
