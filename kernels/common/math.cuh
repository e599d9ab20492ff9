// Approximate special function unit (SFU) instructions, which flush subnormals to zero.
#pragma once

namespace kernels {

constexpr float kLog2e = 1.44269504f;

__device__ inline float fast_exp2(float x) {
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

__device__ inline float fast_log2(float x) {
  float result;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

__device__ inline float fast_exp(float x) { return fast_exp2(x * kLog2e); }

}  // namespace kernels
