// softplus(v) is max(v, 0) + log1p(exp(-beta |v|)) / beta. In softclip, x and the two max terms
// combine into this clamp, which is exact for any magnitude of x. If min_val > max_val, its slope
// is -1.
#pragma once

#include <cmath>
#include <kbench/portable.hpp>

namespace kernels {

struct Clamp {
  Clamp(float min_val, float max_val)
      : slope(min_val <= max_val ? 1 : -1),
        offset(min_val <= max_val ? 0 : min_val + max_val),
        low(fminf(min_val, max_val)),
        high(fmaxf(min_val, max_val)) {}

  KBENCH_FN float operator()(float x) const { return fminf(fmaxf(slope * x + offset, low), high); }

  float slope, offset, low, high;
};

}  // namespace kernels
