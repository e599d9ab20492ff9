// GEMM arguments, output tiles, and the arrival counter that split-K kernels use.
#pragma once

#include <kbench/half.hpp>

#include "common/launch.cuh"

namespace kernels::gemm {

// The layout of `b`. A linear layer's weights are n × k.
enum class Layout { k_by_n, n_by_k };

// `a` is m × k. All matrices are row-major.
template <class T, Layout LayoutB>
struct GemmArgs {
  using Element = T;
  static constexpr Layout kLayout = LayoutB;
  // Tensor cores read 16-bit operands exactly; f32 operands must be split into high and low parts.
  static constexpr bool kNeedsSplit = sizeof(T) == 4;

  const T* a;
  const T* b;
  long m, k, n;

  __device__ float compute_dot(long row, long col) const {
    float sum = 0;
#pragma unroll 1
    for (long i = 0; i < k; ++i) {
      sum = fmaf(a[row * k + i], b[LayoutB == Layout::k_by_n ? i * n + col : col * k + i], sum);
    }
    return sum;
  }
};

// A tile of the output matrix.
struct Tile {
  long row_offset, col_offset;
  int height, width;
};

// Increments `counter` and returns true in the last of `block_count` blocks, to which the other
// blocks' writes are then visible. One thread per block must call it, between two barriers. The
// last arrival resets `counter` to zero.
__device__ inline bool thread_arrive_is_last(unsigned* counter, unsigned block_count) {
  unsigned previous_count = 0;
  asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
               : "=r"(previous_count)
               : "l"(counter), "r"(block_count - 1)
               : "memory");
  return previous_count == block_count - 1;
}

// Like thread_arrive_is_last(), but called by every thread of the block.
__device__ inline bool block_arrive_is_last(unsigned* counter, unsigned block_count) {
  __syncthreads();
  return __syncthreads_or(threadIdx.x == 0 && thread_arrive_is_last(counter, block_count));
}

}  // namespace kernels::gemm
