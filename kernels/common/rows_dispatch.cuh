// Selects the row kernel, the threads per row and the items per thread for a shape.
#pragma once

#include <climits>
#include <cmath>

#include "common/reduce_rows.cuh"
#include "common/rows.cuh"
#include "common/rows_aligned.cuh"
#include "common/rows_pipelined.cuh"

namespace kernels {
namespace rows_tuning {

// The supported numbers of items per thread. Fewer items shorten each thread's dependency chain,
// which suits small inputs; more items amortize the reduction.
constexpr int kItems8 = 8, kItems16 = 16, kItems24 = 24, kItems32 = 32;
// Inputs of up to this many elements per SM use 16 items per thread.
constexpr long kMaxElementsPerSmForItems16 = 16384;
constexpr int kWarpScopeBlockThreads = 128;
// Block size when several blocks share a row. Several blocks per SM keep loads in flight while one
// block waits.
constexpr int kSharedRowBlockThreads = 256;
constexpr int kMaxBlockThreads = 512;
constexpr int kMaxPortableClusterSize = 8, kMaxClusterSize = 16;
// L2 prefetch distances. A row's threads wait for the slowest load, and L2 hits vary less in
// latency than DRAM reads.
constexpr long kClusterPrefetchBytes = 6 << 20, kBlockPrefetchBytes = 4 << 20;
// For fewer elements, filling the pipeline takes too much of the total time.
constexpr long kMinPipelinedElements = 1 << 24;
// With few rows, splitting a wider row over blocks saves more than the microsecond that the
// inter-block reduction costs.
constexpr long kMaxSingleBlockCols = 8192;

}  // namespace rows_tuning

template <int VecSize, class T, class Op>
class RowDispatcher {
 public:
  RowDispatcher(RowArgs<T> args, Op op) : args_(args), op_(op) {}

  void dispatch() {
    using namespace rows_tuning;
    const long elements_per_sm = args_.rows * args_.cols / get_sm_count();
    if constexpr (VecSize == 1) {
      // `input` and `output` have different alignments. This case is rare, so it instantiates few
      // kernels.
      if (get_row_threads(kItems8) <= kMaxBlockThreads) return launch_blocks<kItems8>();
    } else {
      if (args_.cols > kMaxSingleBlockCols && args_.rows <= get_sm_count() / 2 &&
          try_launch_one_wave())
        return;
      if (elements_per_sm <= kMaxElementsPerSmForItems16 &&
          get_row_threads(kItems16) <= kMaxResidentThreads)
        return launch_blocks<kItems16>();
      // With one block per SM and few waves, too many SMs are idle in the last wave.
      const int max_block_threads =
          args_.rows >= 3 * get_sm_count() ? kMaxResidentThreads : kMaxBlockThreads;
      if (get_row_threads(kItems32) <= max_block_threads) return launch_least_padded_blocks();
      if (try_launch_pipelined()) return;
    }
    launch_multi_block();
  }

 private:
  // Peeled elements do not count toward `items_per_thread`.
  long get_row_threads(int items_per_thread) const {
    return std::max(1L, ceil_div(args_.cols / VecSize, items_per_thread / VecSize));
  }

  long get_padded_row_threads(int items_per_thread) const {
    const long thread_count = get_row_threads(items_per_thread);
    if (thread_count > kWarpSize) return round_up(thread_count, kWarpSize);
    const bool has_peeled = peel_range<VecSize>(args_.output, args_.cols).peeled_count > 0;
    return std::bit_ceil<unsigned>(std::max<int>(thread_count, has_peeled ? 2 * VecSize : 1));
  }

  // Returns `size_bytes` as a number of elements, rounded up to a multiple of `cols`.
  long round_up_to_rows(long size_bytes) const {
    return round_up(size_bytes / sizeof(T), args_.cols);
  }

  // Returns the smallest block size with which `blocks_per_row` blocks cover a row.
  int get_block_threads(int items_per_thread, long blocks_per_row) const {
    return round_up(ceil_div(get_row_threads(items_per_thread), blocks_per_row), kWarpSize);
  }

  template <int ItemsPerThread>
  void launch_blocks() {
    using rows_tuning::kWarpScopeBlockThreads;
    if (get_row_threads(ItemsPerThread) > kWarpSize) {
      map_rows_kernel<Scope::block, VecSize, ItemsPerThread, false>
          <<<args_.rows, get_padded_row_threads(ItemsPerThread)>>>(args_, op_);
      return;
    }
    args_.threads_per_row = get_padded_row_threads(ItemsPerThread);
    map_rows_kernel<Scope::warp, VecSize, ItemsPerThread, false>
        <<<ceil_div(args_.rows * args_.threads_per_row, kWarpScopeBlockThreads),
           kWarpScopeBlockThreads>>>(args_, op_);
  }

  // Selects the items per thread that minimize padding, because unused registers reduce the loads
  // in flight. Penalizes rows of fewer than 8 threads, whose loads cover less than a cache line.
  void launch_least_padded_blocks() {
    using namespace rows_tuning;
    const auto estimate_cost = [&](int items_per_thread) {
      const double narrow_load_penalty =
          get_padded_row_threads(items_per_thread) < 8 &&
                  get_row_threads(items_per_thread) < get_row_threads(kItems8)
              ? 1.2
              : 1;
      return get_padded_row_threads(items_per_thread) > kMaxBlockThreads
                 ? HUGE_VAL
                 : get_padded_row_threads(items_per_thread) * (items_per_thread + 2) *
                       narrow_load_penalty;
    };
    if (get_row_threads(kItems32) > (sizeof(T) == 4 ? kMaxBlockThreads : kSharedRowBlockThreads)) {
      args_.prefetch_distance = round_up_to_rows(kBlockPrefetchBytes);
      return launch_blocks<kItems32>();
    }
    if (sizeof(T) == 4 && get_row_threads(kItems8) <= 16 &&
        get_padded_row_threads(kItems8) * kItems8 <= get_padded_row_threads(kItems24) * kItems24)
      return launch_blocks<kItems8>();
    if (get_row_threads(kItems8) == 1) return launch_blocks<kItems8>();
    if (sizeof(T) == 4 && get_row_threads(kItems16) < kSharedRowBlockThreads)
      return launch_blocks<kItems16>();
    if (estimate_cost(kItems32) <= std::min(estimate_cost(kItems24), estimate_cost(kItems16)))
      return launch_blocks<kItems32>();
    if (estimate_cost(kItems24) <= estimate_cost(kItems16)) return launch_blocks<kItems24>();
    launch_blocks<kItems16>();
  }

  bool try_launch_pipelined() {
    constexpr int kVecsPerThread = sizeof(T) == 4 ? 6 : 4, kStages = 4, kLag = 2;
    if constexpr (Op::template kMinPipelinedCols<T> == LONG_MAX) {
      return false;
    } else {
      return args_.cols >= Op::template kMinPipelinedCols<T> &&
             args_.rows * args_.cols >= rows_tuning::kMinPipelinedElements &&
             try_launch_pipelined_rows<kVecsPerThread, kStages, kLag>(args_, op_);
    }
  }

  // Launches at most one block per SM. Returns false if the input does not fit in their registers.
  bool try_launch_one_wave() {
    using namespace rows_tuning;
    const long blocks_per_row = get_sm_count() / args_.rows;
    const auto get_wave_block_threads = [&](int items_per_thread) {
      return std::max(kSharedRowBlockThreads, get_block_threads(items_per_thread, blocks_per_row));
    };
    if (get_wave_block_threads(kItems8) == kSharedRowBlockThreads) {
      launch_block_groups<kItems8, true>(kSharedRowBlockThreads);
    } else if (get_wave_block_threads(kItems16) <= kMaxResidentThreads) {
      launch_block_groups<kItems16, true>(get_wave_block_threads(kItems16));
    } else if (get_wave_block_threads(kItems32) <= kMaxResidentThreads) {
      launch_block_groups<kItems32>(get_wave_block_threads(kItems32));
    } else {
      return false;
    }
    return true;
  }

  void launch_multi_block() {
    using namespace rows_tuning;
    const long blocks_per_row = ceil_div(get_row_threads(kItems32), kSharedRowBlockThreads);
    if constexpr (VecSize > 1) {
      if (get_row_threads(kItems32) <= kMaxClusterSize * kMaxBlockThreads && try_launch_clusters())
        return;
    }
    if (get_row_threads(kItems32) > get_sm_count() * kMaxResidentThreads)
      return launch_two_passes();
    launch_block_groups<kItems32>(
        std::max(kSharedRowBlockThreads / 2,
                 get_block_threads(kItems32, std::min<long>(blocks_per_row, get_sm_count()))));
  }

  bool try_launch_clusters() {
    using namespace rows_tuning;
    // Only Hopper is known to support non-portable cluster sizes.
    const int cluster_size = select_cluster_size();
    if (!has_clusters() ||
        (cluster_size > kMaxPortableClusterSize && get_compiled_architecture() != 90))
      return false;
    const auto kernel = map_rows_kernel<Scope::cluster, VecSize, kItems32, false, T, Op>;
    args_.prefetch_distance = round_up_to_rows(kClusterPrefetchBytes);
    if (cluster_size > kMaxPortableClusterSize)
      cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    launch_kernel(
        {make_cluster_attribute(cluster_size)}, kernel,
        LaunchConfig(args_.rows * cluster_size, get_block_threads(kItems32, cluster_size)), args_,
        op_);
    return true;
  }

  // Returns the cluster size with the most active threads per SM, preferring the smaller of two
  // sizes within 5%.
  int select_cluster_size() const {
    using namespace rows_tuning;
    int best_size = kMaxClusterSize;
    long max_active_threads = 0;
    for (int cluster_size = 2; cluster_size <= kMaxPortableClusterSize; ++cluster_size) {
      const int block_threads = get_block_threads(kItems32, cluster_size);
      const long active_threads =
          get_row_threads(kItems32) * (kMaxResidentThreads / block_threads) / cluster_size;
      if (block_threads > kMaxBlockThreads || active_threads <= 1.05 * max_active_threads) continue;
      best_size = cluster_size;
      max_active_threads = active_threads;
    }
    return best_size;
  }

  template <int ItemsPerThread, bool LatencyBound = false>
  void launch_block_groups(int block_threads) {
    const long blocks_per_row = ceil_div(get_row_threads(ItemsPerThread), block_threads);
    const long iteration_count = ceil_div(
        args_.rows, get_sm_count() * (kMaxResidentThreads / block_threads) / blocks_per_row);
    const long group_count = ceil_div(args_.rows, iteration_count);
    args_.sync_buffer =
        BlockGroup::reserve_sync_buffer(blocks_per_row, group_count, iteration_count);
    args_.prefetch_distance = group_count * args_.cols;
    launch_kernel({make_cooperative_attribute()},
                  map_rows_kernel<Scope::block_group, VecSize, ItemsPerThread, LatencyBound, T, Op>,
                  LaunchConfig(dim3(blocks_per_row, group_count), block_threads), args_, op_);
  }

  void launch_two_passes() {
    using namespace rows_tuning;
    constexpr int kBlockThreads = 128;
    static Workspace workspace;
    auto* row_aggregates = workspace.reserve<typename Op::Aggregate>(args_.rows);
    reduce_rows<VecSize, sizeof(T) == 4 ? 12 : kItems16>(args_.input, args_.rows, args_.cols, op_,
                                                         row_aggregates);
    const dim3 grid(ceil_div(get_row_threads(kItems8), kBlockThreads), args_.rows);
    launch_kernel({make_pdl_attribute()}, map_reduced_rows_kernel<VecSize, kItems8, T, Op>,
                  LaunchConfig(grid, kBlockThreads), args_, op_, row_aggregates);
  }

  RowArgs<T> args_;
  Op op_;
};

template <int ItemsPerThread, class T, class Op>
void launch_short_rows(RowArgs<T> args, Op op) {
  args.threads_per_row = std::bit_ceil<unsigned>(ceil_div(args.cols, ItemsPerThread));
  map_short_rows_kernel<ItemsPerThread>
      <<<ceil_div(args.rows * args.threads_per_row, kShortRowBlockThreads),
         kShortRowBlockThreads>>>(args, op);
}

template <class T, class Op>
void map_rows(const T* input, T* output, long rows, long cols, Op op) {
  RowArgs<T> args{input, output, rows, cols};
  if (try_launch_aligned_rows(args, op)) return;
  // With vectorized access, a short row with peeled elements would leave most lanes idle.
  const bool is_mostly_peeled =
      cols < 16 * kMaxVecSize<T> && peel_range<kMaxVecSize<T>>(output, cols).peeled_count > 0;
  if (is_mostly_peeled) {
    const bool has_less_padding_with_24 = std::bit_ceil<unsigned>(ceil_div(cols, 24)) * 24 <
                                          std::bit_ceil<unsigned>(std::max(cols, 8L));
    if (cols <= 4) return launch_short_rows<4>(args, op);
    if (cols <= 8) return launch_short_rows<8>(args, op);
    return has_less_padding_with_24 ? launch_short_rows<24>(args, op)
                                    : launch_short_rows<16>(args, op);
  }
  if (have_same_alignment(input, output))
    return RowDispatcher<kMaxVecSize<T>, T, Op>(args, op).dispatch();
  RowDispatcher<1, T, Op>(args, op).dispatch();
}

}  // namespace kernels
