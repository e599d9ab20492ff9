// Persistent, warp-specialized GEMM kernel for large shapes on Hopper, with one block per SM. A
// producer warp fills a multistage shared memory pipeline with TMA loads, and two consumer
// warpgroups run wgmma on 64 rows each. L2 bandwidth would limit the tensor cores, so a cluster of
// two blocks computes tiles that are adjacent in m, and each block loads half of the `b` tile and
// multicasts it to both.
//
// A Collective supplies the loads, the main loop and the epilogue:
//   kStages, kABytes, kBBytes;  // The stage count, and the bytes of `a` and `b` per stage.
//   load_a(destination, tile_m, k_tile);
//   load_b(destination, tile_n, k_tile, half_index);  // `destination` is the full tile's.
//   compute_tile(pipeline, tile_m, tile_n, k_tile_count);  // Called by both consumer warpgroups.
#pragma once

#include "common/gemm/hopper.cuh"

namespace kernels::gemm {

constexpr int kConsumerThreads = 2 * kWarpgroupSize;

// Assigns output tiles to blocks. `split_k` blocks share the k tiles of one output tile; a value
// above 1 requires that no block has more than one output tile.
struct TileScheduler {
  int tiles_m, tiles_n, k_tile_count;
  int split_k = 1;

  // If `tiles_m` is odd, both blocks of the last cluster compute the same tile.
  [[nodiscard]] int get_cluster_size() const { return tiles_m % 2 == 0 || tiles_m > 16 ? 2 : 1; }
  [[nodiscard]] long get_tile_count() const {
    return round_up(tiles_m, get_cluster_size()) * tiles_n;
  }

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __device__ int get_first_k_tile(unsigned split_index) const {
    return split_index * k_tile_count / split_k;
  }

  // Calls visit(tile_m, tile_n) for each of this block's tiles. Tiles are rasterized in groups of
  // kGroupM rows, so that concurrent blocks share their operands in L2.
  template <class Visit>
  __device__ void for_each_block_tile(Visit visit) const {
    constexpr int kGroupM = 12;
    const int padded_tiles_m = round_up(tiles_m, __clusterSizeInBlocks());
    for (int tile_index = blockIdx.x; tile_index < padded_tiles_m * tiles_n;
         tile_index += gridDim.x) {
      const int group_first_m = tile_index / (kGroupM * tiles_n) * kGroupM;
      const int index_in_group = tile_index - group_first_m * tiles_n;
      const int group_height = min(kGroupM, padded_tiles_m - group_first_m);
      visit(min(group_first_m + index_in_group % group_height, tiles_m - 1),
            index_in_group / group_height);
    }
  }
#endif
};

template <class Collective>
constexpr int kStageBytes = Collective::kABytes + Collective::kBBytes;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

// One thread's state in the circular buffer of pipeline stages.
template <class Collective>
struct Pipeline {
  unsigned smem_address;
  Mbarrier *full_barriers, *empty_barriers;
  int stage = 0, phase = 0;

  __device__ unsigned get_a_address() const {
    return smem_address + stage * kStageBytes<Collective>;
  }
  __device__ unsigned get_b_address() const { return get_a_address() + Collective::kABytes; }
  __device__ void consumer_wait() const { full_barriers[stage].wait(phase); }

  // Moves to the next stage and returns the index of the previous stage.
  __device__ int advance() {
    const int previous_stage = stage;
    if (++stage == Collective::kStages) stage = 0, phase ^= 1;
    return previous_stage;
  }

  // Every consumer warp calls this after its last read of stage `stage_index`.
  __device__ void consumer_release(int stage_index) const {
    if (threadIdx.x % kWarpSize < __clusterSizeInBlocks())
      empty_barriers[stage_index].arrive_remote(threadIdx.x % kWarpSize);
  }

  __device__ void producer_load(const Collective& collective, int tile_m, int tile_n, int k_tile) {
    const bool is_multicast = __clusterSizeInBlocks() == 2;
    empty_barriers[stage].wait(phase ^ 1);
    full_barriers[stage].arrive_expect_tx(kStageBytes<Collective>);
    collective.load_a({get_a_address(), full_barriers[stage], 0}, tile_m, k_tile);
    for (int half_index = __clusterRelativeBlockRank(); half_index < 2;
         half_index += __clusterSizeInBlocks()) {
      const unsigned short multicast_mask = is_multicast ? 0b11 : 0;
      collective.load_b({get_b_address(), full_barriers[stage], multicast_mask}, tile_n, k_tile,
                        half_index);
    }
    advance();
  }
};

__device__ inline void sync_consumers() {
  asm volatile("bar.sync 1, %0;" : : "n"(kConsumerThreads) : "memory");
}

// Returns the tile row of this thread's accumulators. values[i] is 8 rows below if i / 2 is odd.
__device__ inline int get_accumulator_row() {
  return threadIdx.x / kWarpSize * 16 + threadIdx.x % kWarpSize / 4;
}

// Returns the offset of this warpgroup's 64 rows within the `a` tile.
__device__ inline unsigned get_warpgroup_offset_bytes() {
  return threadIdx.x / kWarpgroupSize * kTileBytes / 2;
}

#endif

template <class Collective>
__global__ void __launch_bounds__(kConsumerThreads + kWarpSize, 1)
    warp_specialized_kernel(const __grid_constant__ Collective collective,
                            TileScheduler scheduler) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ unsigned char pipeline_smem[];
  __shared__ Mbarrier full_barriers[Collective::kStages], empty_barriers[Collective::kStages];
  const auto sync_cluster = [] {
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
  };
  if (threadIdx.x < Collective::kStages) {
    full_barriers[threadIdx.x].init(1);
    empty_barriers[threadIdx.x].init(kConsumerThreads / kWarpSize * __clusterSizeInBlocks());
    cuda::ptx::fence_mbarrier_init(cuda::ptx::sem_release, cuda::ptx::scope_cluster);
  }
  sync_cluster();
  grid_dependency_wait();

  Pipeline<Collective> pipeline{
      static_cast<unsigned>(round_up(get_smem_address(pipeline_smem), kSwizzleAlignment)),
      full_barriers, empty_barriers};
  const int k_tile_begin = scheduler.get_first_k_tile(blockIdx.y),
            k_tile_end = scheduler.get_first_k_tile(blockIdx.y + 1);
  if (threadIdx.x < kConsumerThreads) {
    scheduler.for_each_block_tile([&](int tile_m, int tile_n) {
      collective.compute_tile(pipeline, tile_m, tile_n, k_tile_end - k_tile_begin);
    });
  } else if (threadIdx.x == kConsumerThreads) {
    scheduler.for_each_block_tile([&](int tile_m, int tile_n) {
      for (int k_tile = k_tile_begin; k_tile < k_tile_end; ++k_tile)
        pipeline.producer_load(collective, tile_m, tile_n, k_tile);
    });
  }
  __syncwarp();
  sync_cluster();  // The other block may still arrive at this block's empty_barriers.
#else
  __trap();
#endif
}

template <class Collective>
void launch_warp_specialized(const Collective& collective, TileScheduler scheduler) {
  const int cluster_size = scheduler.get_cluster_size();
  const long block_count =
      std::min<long>(scheduler.get_tile_count(), get_sm_count() / cluster_size * cluster_size);
  launch_kernel({make_cluster_attribute(cluster_size), make_pdl_attribute()},
                warp_specialized_kernel<Collective>,
                LaunchConfig(dim3(block_count, scheduler.split_k), kConsumerThreads + kWarpSize,
                             Collective::kStages * kStageBytes<Collective> + kSwizzleAlignment),
                collective, scheduler);
}

}  // namespace kernels::gemm
