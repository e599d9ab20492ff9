// Multithreaded, with Eigen's vectorized exp and log.
#include "common/cpu_rows.hpp"
#include "softclip/clamp.hpp"

void solve(const KBENCH_T* input, KBENCH_T* output, long n, float min_val, float max_val,
           float beta) {
  using kernels::FloatChunk;
  const kernels::Clamp clamp(min_val, max_val);
  kernels::for_each_chunk(n, true, [=](long first, long count) {
    const FloatChunk x = kernels::load_floats(input + first, count);
    // exp(-30) is negligible relative to 1, and the cap avoids slow subnormal results.
    const auto one_plus_exp = [&](float bound) {
      return 1 + (-(beta * (x - bound).abs()).min(30)).exp();
    };
    const FloatChunk y = (clamp.slope * x + clamp.offset).max(clamp.low).min(clamp.high) +
                         (one_plus_exp(min_val) / one_plus_exp(max_val)).log() * (1 / beta);
    kernels::convert_elements(output + first, y.data(), count);
  });
}
