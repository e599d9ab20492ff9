// Reads and writes each element once, so the lower bound is a copy. An element costs two ex2 and
// two lg2 instructions, which in f32 is about half of the special function units' throughput at
// full memory bandwidth. With 16-bit elements they would be the bottleneck, so a polynomial
// replaces one lg2.
#include "common/elementwise.cuh"
#include "common/math.cuh"
#include "softclip/clamp.hpp"

namespace kernels {

struct SoftClip {
  Clamp clamp;
  float min_val, max_val;
  float exponent_scale;  // -beta * log2(e)
  float log_scale;       // ln(2) / beta

  // Returns log2(1 + x) for x in [0, 1], with an absolute error of at most 1.5e-5.
  static __device__ float approximate_log2_1p(float x) {
    return x * (1.44196565f +
                x * (-0.70966328f + x * (0.41759749f + x * (-0.19627202f + x * 0.04638648f))));
  }

  __device__ float operator()(float x) const {
    const float lower_exp = fast_exp2(exponent_scale * fabsf(min_val - x));
    const float upper_exp = fast_exp2(exponent_scale * fabsf(x - max_val));
    const float lower_log =
        sizeof(KBENCH_T) == 2 ? approximate_log2_1p(lower_exp) : fast_log2(1 + lower_exp);
    return fmaf(lower_log - fast_log2(1 + upper_exp), log_scale, clamp(x));
  }
};

}  // namespace kernels

void solve(const KBENCH_T* input, KBENCH_T* output, long n, float min_val, float max_val,
           float beta) {
  const float exponent_scale = -beta * kernels::kLog2e;
  const kernels::SoftClip op{
      {min_val, max_val}, min_val, max_val, exponent_scale, -1 / exponent_scale};
  if (sizeof(KBENCH_T) == 2 && n >= 1 << 23)
    return kernels::launch_elementwise<2>(op, n, output, input);
  kernels::launch_elementwise(op, n, output, input);
}
