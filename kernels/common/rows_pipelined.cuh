// Software-pipelined row kernel for many rows that are too wide for a cluster to be efficient. A
// group of co-resident blocks, one per SM, passes rows through a multistage cp.async buffer in
// shared memory. In each iteration a block reduces its part of one row and maps its part of an
// earlier row, whose aggregate is complete by then. The inter-block reduction is therefore hidden,
// and the lower bound is a copy. A block always processes the same columns, so the per-column
// parameters stay in L1.
#pragma once

#include "common/rows.cuh"

namespace kernels {

// A block has two additional warps: one publishes the block's aggregate, and one reduces the
// group's partial results.
constexpr int kMaxPipelineComputeThreads = 512;
// A block is always fewer than this many iterations ahead of the slowest reader in its group.
constexpr int kPipelinePartialSets = 8;

// One pipeline stage. Each thread reads only the vectors that it copied, so no barrier is needed.
template <class T, int VecsPerThread>
struct RowStage {
  static constexpr int kVecSize = kMaxVecSize<T>;
  static constexpr int kElementsPerWord = 4 / sizeof(T);
  using Fragment = RowFragment<T, kVecSize, VecsPerThread, int>;

  Vec<T, kVecSize> vecs[VecsPerThread][kMaxPipelineComputeThreads];
  // cp.async copies at least 4 bytes, so a 16-bit peeled element is half of a word.
  Vec<T, kElementsPerWord> peeled_words[kCacheLineBytes];

  static __device__ int get_index_in_word(const T* address) {
    return reinterpret_cast<std::uintptr_t>(address) / sizeof(T) % kElementsPerWord;
  }

  __device__ void start_load(const Fragment& fragment, const T* row) {
#pragma unroll
    for (int vec_index = 0; vec_index < VecsPerThread; ++vec_index) {
      if (vec_index < fragment.vec_count)
        cp_async<kVecBytes>(&vecs[vec_index][threadIdx.x],
                            row + fragment.get_col(vec_index * kVecSize));
    }
    if (fragment.peeled_col < 0) return;
    const int index_in_word = get_index_in_word(row + fragment.peeled_col);
    cp_async<4>(&peeled_words[threadIdx.x], row + fragment.peeled_col - index_in_word,
                (index_in_word + 1) * sizeof(T));
  }

  __device__ void read_fragment(Fragment& fragment, const T* row, float padding) const {
    fragment.fill(
        [&](int vec_index) {
          const uint4 bits = reinterpret_cast<const uint4&>(vecs[vec_index][threadIdx.x]);
          return reinterpret_cast<const Vec<T, kVecSize>&>(bits);
        },
        [&] {
          return peeled_words[threadIdx.x].elements[get_index_in_word(row + fragment.peeled_col)];
        },
        padding);
  }
};

// A row is mapped Lag iterations after it is reduced.
template <int VecsPerThread, int Stages, int Lag, class T, class Op>
__global__ void __launch_bounds__(kMaxPipelineComputeThreads + 2 * kWarpSize, 1)
    map_pipelined_rows_kernel(RowArgs<T> args, Op op) {
  using Aggregate = typename Op::Aggregate;
  using Stage = RowStage<T, VecsPerThread>;
  extern __shared__ uint4 stage_smem[];
  __shared__ Aggregate warp_aggregates[2][kWarpSize], row_aggregates[2];
  Stage* stages = reinterpret_cast<Stage*>(stage_smem);
  const int compute_threads = blockDim.x - 2 * kWarpSize;
  const int lane = threadIdx.x % kWarpSize;
  const int iteration_count =
      static_cast<unsigned>(args.rows - blockIdx.y + gridDim.y - 1) / gridDim.y;
  const auto get_partials = [&](unsigned iteration) {
    return args.sync_buffer.partials +
           (blockIdx.y * kPipelinePartialSets + iteration % kPipelinePartialSets) * gridDim.x;
  };
  // Calls function(stage, fragment, input, output) for the row of `iteration`, if that row exists.
  const auto with_row = [&](unsigned iteration, auto function) {
    if (iteration >= iteration_count) return;
    const long row_offset = long{iteration * gridDim.y + blockIdx.y} * args.cols;
    typename Stage::Fragment fragment;
    fragment.range = peel_range<Stage::kVecSize, kCacheLineBytes>(args.output + row_offset,
                                                                  static_cast<int>(args.cols));
    fragment.assign_columns(blockIdx.x * compute_threads + threadIdx.x, true);
    function(stages[iteration % Stages], fragment, args.input + row_offset,
             args.output + row_offset);
  };

  if (threadIdx.x >= compute_threads && lane < kPipelinePartialSets)
    prefetch_l2(get_partials(lane) + blockIdx.x);
  for (int iteration = Lag - Stages; iteration < iteration_count + Lag; ++iteration) {
    if (threadIdx.x < compute_threads) {
      with_row(iteration, [&](Stage& stage, auto& fragment, const T* input, T*) {
        cp_async_wait_group<Stages - Lag - 1>();
        stage.read_fragment(fragment, input, Op::kPadding);
        const Aggregate warp_aggregate = op.thread_reduce(fragment).warp_reduce(kWarpSize);
        if (lane == 0) warp_aggregates[iteration & 1][threadIdx.x / kWarpSize] = warp_aggregate;
      });
    } else if (threadIdx.x < compute_threads + kWarpSize) {
      if (iteration >= 1 && iteration <= iteration_count) {
        const Aggregate block_aggregate =
            (lane < compute_threads / kWarpSize ? warp_aggregates[~iteration & 1][lane]
                                                : Aggregate::identity())
                .warp_reduce(kWarpSize);
        if (lane == 0)
          get_partials(iteration - 1)[blockIdx.x].publish(
              block_aggregate, args.sync_buffer.first_tag + iteration - 1);
      }
    } else if (iteration >= Lag) {
      Aggregate row_aggregate = Aggregate::identity(), partial;
      for (int block_index = lane; block_index < gridDim.x; block_index += kWarpSize) {
        get_partials(iteration - Lag)[block_index].poll(
            partial, args.sync_buffer.first_tag + iteration - Lag);
        row_aggregate = row_aggregate.merge(partial);
      }
      row_aggregate = row_aggregate.warp_reduce(kWarpSize);
      if (lane == 0) row_aggregates[iteration & 1] = row_aggregate;
    }
    __syncthreads();
    if (threadIdx.x >= compute_threads) continue;
    with_row(iteration - Lag, [&](Stage& stage, auto& fragment, const T* input, T* output) {
      stage.read_fragment(fragment, input, Op::kPadding);
      op.template apply<false>(fragment, output, [&](auto /*thread_aggregate*/) {
        return row_aggregates[iteration & 1];
      });
    });
    with_row(iteration - Lag + Stages, [](Stage& stage, auto& fragment, const T* input, T*) {
      stage.start_load(fragment, input);
    });
    cp_async_commit_group();
  }
}

// Returns false, without launching, if the rows are too wide or the stages do not fit in shared
// memory.
template <int VecsPerThread, int Stages, int Lag, class T, class Op>
bool try_launch_pipelined_rows(RowArgs<T> args, Op op) {
  constexpr int kSmemBytes = Stages * sizeof(RowStage<T, VecsPerThread>);
  const long thread_count = ceil_div(args.cols / kMaxVecSize<T>, VecsPerThread);
  const long group_count =
      std::min(args.rows, get_sm_count() / ceil_div(thread_count, kMaxPipelineComputeThreads));
  if (group_count == 0 || !fits_in_shared_memory(kSmemBytes)) return false;
  const int compute_threads =
      std::max(128L, round_up(ceil_div(thread_count, get_sm_count() / group_count), kWarpSize));
  const dim3 grid(ceil_div(thread_count, compute_threads), group_count);
  args.sync_buffer = SyncBuffer::reserve(kPipelinePartialSets * grid.x * group_count,
                                         ceil_div(args.rows, group_count));
  launch_kernel({make_cooperative_attribute()},
                map_pipelined_rows_kernel<VecsPerThread, Stages, Lag, T, Op>,
                LaunchConfig(grid, compute_threads + 2 * kWarpSize, kSmemBytes), args, op);
  return true;
}

}  // namespace kernels
