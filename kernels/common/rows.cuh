// Kernel templates that reduce each row to an aggregate and then map the row's elements with it.
// Each row is read once and written once. It stays in the registers of part of a warp, a block, a
// cluster or a group of co-resident blocks, so the lower bound is a copy of the same bytes.
//
// An Op provides:
//   using Aggregate;                             // As in reduce.cuh, plus merge(other).
//   static constexpr float kPadding;             // The value of out-of-bounds elements.
//   static constexpr long kMinPipelinedCols<T>;  // The threshold for rows_pipelined.cuh.
//   static constexpr bool kHasColumnParams;      // True if the Op reads weights or the like.
//   bool has_aligned_params();                   // Required only if kHasColumnParams.
//   void prefetch_params(int col);               // Required only if kHasColumnParams.
//   Aggregate thread_reduce(fragment);           // May modify fragment.values.
//   void apply<LatencyBound>(fragment, T* row, reduce);
// apply() calls reduce(thread_reduce(fragment)) for the row's aggregate, and writes `row`.
#pragma once

#include "common/reduce.cuh"
#include "common/row_fragment.cuh"

namespace kernels {

// The threads that share one row. Scope::warp is a power-of-two group of up to 32 lanes.
enum class Scope { warp, block, cluster, block_group };

template <class T>
struct RowArgs {
  const T* input;
  T* output;
  long rows, cols;
  int threads_per_row;  // Used only with Scope::warp and for short rows.
  SyncBuffer sync_buffer;
  long prefetch_distance;  // L2 prefetch distance in elements; 0 disables prefetching.
};

// Resident threads per SM at 64 registers per thread, and therefore the maximum block size.
constexpr int kMaxResidentThreads = 1024;

// Per-column parameters are first read after the reduction, where DRAM latency could not be hidden.
template <class T, class Op>
__device__ void prefetch_column_params(const RowArgs<T>& args, const Op& op) {
  if constexpr (Op::kHasColumnParams) {
    const int col = threadIdx.x * (kCacheLineBytes / sizeof(T));
    if (blockIdx.x == 0 && col < args.cols) op.prefetch_params(col);
  }
}

// LatencyBound is for small inputs, where latency matters more than occupancy.
template <Scope RowScope, int VecSize, int ItemsPerThread, bool LatencyBound, class T, class Op>
__global__ void __launch_bounds__(kMaxResidentThreads) map_rows_kernel(RowArgs<T> args, Op op) {
  using Aggregate = typename Op::Aggregate;
  // Each peeled element needs a thread, so a scope with more threads can use a larger alignment.
  constexpr int kAlignment = RowScope == Scope::warp    ? kVecBytes
                             : RowScope == Scope::block ? 32
                                                        : kCacheLineBytes;
  __shared__ Aggregate temp_storage[2][kWarpSize];
  BlockGroup group(args.sync_buffer);
  RowFragment<T, VecSize, ItemsPerThread / VecSize, int> fragment;

  long row = blockIdx.x;
  int thread_index = threadIdx.x;
  if constexpr (RowScope == Scope::warp) {
    fragment.stride = args.threads_per_row;
    row = (row * blockDim.x + threadIdx.x) >> (__ffs(args.threads_per_row) - 1);
    thread_index &= args.threads_per_row - 1;
  } else if constexpr (RowScope == Scope::cluster) {
    Cluster::arrive();
    row = Cluster::get_index();
    thread_index += Cluster::get_block_rank() * blockDim.x;
  } else if constexpr (RowScope == Scope::block_group) {
    row = blockIdx.y;
    thread_index += blockIdx.x * blockDim.x;
  }

  if (RowScope <= Scope::block) prefetch_column_params(args, op);
  do {
    const T* input = args.input + row * args.cols;
    T* output = args.output + row * args.cols;
    const int cols = RowScope == Scope::warp && row >= args.rows ? 0 : args.cols;
    fragment.range = peel_range<VecSize, kAlignment>(output, cols);
    fragment.load(input, thread_index, true, Op::kPadding);
    if (RowScope == Scope::block_group) {
      group.prefetch_partials();
      // Without this prefetch, the first store has a TLB miss that no other work can hide.
      if (LatencyBound && threadIdx.x == 0 && fragment.vec_count > 0)
        prefetch_l2(output + fragment.first_col);
    }
    const auto prefetch_next = [&] {
      fragment.prefetch_ahead(input, args.prefetch_distance, (args.rows - row) * args.cols);
    };
    if (RowScope == Scope::cluster || (RowScope == Scope::block && args.prefetch_distance > 0))
      prefetch_next();
    op.template apply<LatencyBound>(fragment, output, [&](Aggregate thread_aggregate) {
      if constexpr (RowScope == Scope::warp) return thread_aggregate.warp_reduce(fragment.stride);
      if constexpr (RowScope == Scope::block)
        return block_reduce(thread_aggregate, blockDim.x / kWarpSize, temp_storage[0]);
      if constexpr (RowScope == Scope::cluster)
        return Cluster::reduce(thread_aggregate, temp_storage);
      if constexpr (RowScope == Scope::block_group) {
        group.publish(thread_aggregate, temp_storage[0]);
        // Prefetching the next row overlaps with the wait for the other blocks.
        if (!LatencyBound) prefetch_next();
        return group.wait_and_reduce(temp_storage[1]);
      }
    });
  } while (RowScope == Scope::block_group && !LatencyBound && (row += gridDim.y) < args.rows);
}

constexpr int kShortRowBlockThreads = 128;

// Processes rows that are too short for vectorized access. A block's rows are contiguous, so the
// block copies them to shared memory with vector loads, maps them there, and stores them with
// vector stores.
template <int ItemsPerThread, class T, class Op>
__global__ void __launch_bounds__(kShortRowBlockThreads)
    map_short_rows_kernel(RowArgs<T> args, Op op) {
  constexpr int kVecSize = kMaxVecSize<T>;
  constexpr int kVecsPerThread = ceil_div(ItemsPerThread, kVecSize);
  __shared__ Vec<T, kVecSize> smem_tile[kShortRowBlockThreads * kVecsPerThread];
  const int threads_per_row_log2 = __ffs(args.threads_per_row) - 1;
  const int cols = args.cols;
  const long block_offset =
      long{blockIdx.x} * (kShortRowBlockThreads >> threads_per_row_log2) * cols;
  const int count = min(args.rows * cols - block_offset,
                        long{(kShortRowBlockThreads >> threads_per_row_log2) * cols});
  const T* input = args.input + block_offset;
  const bool is_vectorized = count % kVecSize == 0 && is_aligned(input);
  prefetch_column_params(args, op);
  Vec<T, kVecSize> vecs[kVecsPerThread] = {};
#pragma unroll
  for (int vec_index = 0; vec_index < kVecsPerThread; ++vec_index) {
    const int index = (vec_index * kShortRowBlockThreads + threadIdx.x) * kVecSize;
    if (index < count)
      vecs[vec_index] = is_vectorized ? load_vec<kVecSize>(input + index)
                                      : load_scalars<kVecSize>(input + index, count - index);
  }

#pragma unroll
  for (int vec_index = 0; vec_index < kVecsPerThread; ++vec_index)
    smem_tile[vec_index * kShortRowBlockThreads + threadIdx.x] = vecs[vec_index];
  __syncthreads();

  const int row_offset = (threadIdx.x >> threads_per_row_log2) * cols;
  T* row = smem_tile->elements + row_offset;
  RowFragment<T, 1, ItemsPerThread, int> fragment;
  fragment.stride = args.threads_per_row;
  fragment.range = peel_range<1>(row, row_offset < count ? cols : 0);
  fragment.load(row, threadIdx.x & (args.threads_per_row - 1), false, Op::kPadding);
  op.template apply<false>(fragment, row, [&](auto thread_aggregate) {
    return thread_aggregate.warp_reduce(args.threads_per_row);
  });
  __syncthreads();
  for (int index = threadIdx.x * kVecSize; index < count;
       index += kShortRowBlockThreads * kVecSize) {
    store_vec_guarded(args.output + block_offset + index, smem_tile[index / kVecSize],
                      count - index);
  }
}

// The second pass for rows that exceed the GPU's total register capacity. Blocks run in reverse
// order, to start with the data that the first pass left in L2.
template <int VecSize, int ItemsPerThread, class T, class Op>
__global__ void map_reduced_rows_kernel(RowArgs<T> args, Op op,
                                        const typename Op::Aggregate* row_aggregates) {
  const long row = gridDim.y - 1 - blockIdx.y;
  T* output = args.output + row * args.cols;
  RowFragment<T, VecSize, ItemsPerThread / VecSize, long> fragment;
  fragment.range = peel_range<VecSize, kCacheLineBytes>(output, args.cols);
  fragment.load(args.input + row * args.cols,
                long{gridDim.x - 1 - blockIdx.x} * blockDim.x + threadIdx.x, true, Op::kPadding);
  op.template apply<false>(fragment, output, [&](auto /*thread_aggregate*/) {
    grid_dependency_wait();
    return row_aggregates[row];
  });
}

}  // namespace kernels
