// Online softmax as an Op for rows.cuh. Each thread computes exp(x - max) with its own maximum
// before the reduction, so only one multiplication per element remains afterwards.
#pragma once

#include <cfloat>
#include <climits>

#include "common/math.cuh"
#include "common/rows_dispatch.cuh"

namespace kernels {

struct Softmax {
  // `sum` is the sum of exp(x - max). `max` is never -inf, so a masked element gives exp(-inf) = 0,
  // not exp(-inf + inf) = NaN.
  struct alignas(8) Aggregate {
    float max, sum;

    __device__ static Aggregate identity() { return {-FLT_MAX, 0}; }
    __device__ float rescale_sum(float new_max) const { return sum * fast_exp(max - new_max); }

    __device__ Aggregate merge(Aggregate other) const {
      const float new_max = fmaxf(max, other.max);
      return {new_max, rescale_sum(new_max) + other.rescale_sum(new_max)};
    }

    __device__ Aggregate warp_reduce(int width) const {
      const float new_max = warp_reduce_max(max, width);
      return {new_max, warp_reduce_sum(rescale_sum(new_max), width)};
    }
  };

  static constexpr bool kHasColumnParams = false;
  static constexpr float kPadding = -INFINITY;
  // The pipelined kernel computes each exponential twice, which would make 16-bit rows
  // compute-bound.
  template <class T>
  static constexpr long kMinPipelinedCols = sizeof(T) == 4 ? 200'000 : LONG_MAX;

  template <class Fragment>
  __device__ Aggregate thread_reduce(Fragment& fragment) const {
    Aggregate thread_aggregate = Aggregate::identity();
#pragma unroll
    for (const float value : fragment.values)
      thread_aggregate.max = fmaxf(thread_aggregate.max, value);
#pragma unroll
    for (float& value : fragment.values) {
      value = fast_exp(value - thread_aggregate.max);
      thread_aggregate.sum += value;
    }
    return thread_aggregate;
  }

  template <bool LatencyBound, class Fragment, class T, class Reduce>
  __device__ void apply(Fragment& fragment, T* row, Reduce reduce) const {
    const Aggregate thread_aggregate = thread_reduce(fragment);
    const Aggregate row_aggregate = reduce(thread_aggregate);
    const float scale =
        __fdividef(fast_exp(thread_aggregate.max - row_aggregate.max), row_aggregate.sum);
    fragment.transform_and_store(row, [scale](auto& values, int /*i*/) {
#pragma unroll
      for (float& value : values) value *= scale;
    });
  }
};

}  // namespace kernels
