// Reduces each row to its aggregate in one launch that reads the input once. Each block publishes a
// partial result, and the row's last block waits for the others. No other block waits, so the
// blocks need not be co-resident. Op is as in rows.cuh, but needs no apply().
#pragma once

#include "common/reduce.cuh"
#include "common/row_fragment.cuh"

namespace kernels {

constexpr int kReduceBlockThreads = 512;

template <int VecSize, int ItemsPerThread, class T, class Op>
__global__ void __launch_bounds__(kReduceBlockThreads, 3)
    reduce_rows_kernel(const T* input, long cols, Op op, typename Op::Aggregate* results,
                       SyncBuffer sync_buffer) {
  using Aggregate = typename Op::Aggregate;
  __shared__ Aggregate temp_storage[2][kWarpSize];
  BlockGroup group(sync_buffer);
  input += blockIdx.y * cols;
  RowFragment<T, VecSize, ItemsPerThread / VecSize, long> fragment;
  fragment.range = peel_range<VecSize, kCacheLineBytes>(input, cols);
  long thread_index = blockIdx.x * kReduceBlockThreads + threadIdx.x;
  fragment.load(input, thread_index, true, Op::kPadding);
  if (gridDim.x > 1) group.prefetch_partials();
  Aggregate aggregate = op.thread_reduce(fragment);
  const long thread_index_end =
      round_up(ceil_div(fragment.range.vec_count, ItemsPerThread / VecSize), kWarpSize);
  while ((thread_index += gridDim.x * kReduceBlockThreads) < thread_index_end) {
    fragment.load(input, thread_index, false, Op::kPadding);
    aggregate = aggregate.merge(op.thread_reduce(fragment));
  }

  launch_dependents();

  if (gridDim.x == 1) {
    aggregate = block_reduce(aggregate, kReduceBlockThreads / kWarpSize, temp_storage[0], 1);
  } else {
    group.publish(aggregate, temp_storage[0]);
    if (blockIdx.x + 1 < gridDim.x) return;
    aggregate = group.wait_and_reduce(temp_storage[1]);
  }
  if (threadIdx.x == 0) results[blockIdx.y] = aggregate;
}

// Writes the aggregate of each row to `results`. The grid size is tuned for a small `rows`.
template <int VecSize, int ItemsPerThread, class T, class Op>
void reduce_rows(const T* input, int rows, long cols, Op op, typename Op::Aggregate* results) {
  const long tile_count = ceil_div(cols, ItemsPerThread * kReduceBlockThreads);
  // One block reduces two tiles faster than two blocks can exchange partial results.
  const long blocks_per_row =
      tile_count <= 2 ? 1 : std::min<long>({tile_count, 3 * get_sm_count(), kReduceBlockThreads});
  reduce_rows_kernel<VecSize, ItemsPerThread><<<dim3(blocks_per_row, rows), kReduceBlockThreads>>>(
      input, cols, op, results, BlockGroup::reserve_sync_buffer(blocks_per_row, rows, 1));
}

}  // namespace kernels
