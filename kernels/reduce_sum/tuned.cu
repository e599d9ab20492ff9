// Reads the input once, in one launch, so it is bound by memory bandwidth. It needs no memset, and
// the summation order is deterministic.
#include "common/reduce_rows.cuh"

namespace kernels {

struct SumOp {
  using Aggregate = SumAggregate;
  static constexpr float kPadding = 0;

  template <class Fragment>
  __device__ SumAggregate thread_reduce(const Fragment& fragment) const {
    SumAggregate total{};
#pragma unroll
    for (const float value : fragment.values) total.sum += value;
    return total;
  }
};

}  // namespace kernels

void solve(const float* input, float* output, long n) {
  using namespace kernels;
  auto* total = reinterpret_cast<SumAggregate*>(output);
  if (n <= 4096) return reduce_rows<4, 4>(input, 1, n, SumOp{}, total);
  reduce_rows<4, 16>(input, 1, n, SumOp{}, total);
}
