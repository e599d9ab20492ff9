// Reductions over a warp, a block, a cluster, and a group of blocks that communicate through global
// memory. An Aggregate is a struct of up to three floats that provides:
//   static Aggregate identity();
//   Aggregate warp_reduce(int width) const;  // All-reduce within aligned groups of `width` lanes.
#pragma once

#include <cstring>

#include "common/launch.cuh"
#include "common/memory.cuh"

namespace kernels {

// Butterfly all-reduce within aligned groups of `width` lanes. `width` must be a power of two.
template <class Merge>
__device__ float warp_reduce_with(float value, int width, Merge merge) {
#pragma unroll
  for (int lane_mask = 1; lane_mask < kWarpSize; lane_mask *= 2) {
    if (lane_mask < width) value = merge(value, __shfl_xor_sync(kFullWarpMask, value, lane_mask));
  }
  return value;
}

__device__ inline float warp_reduce_sum(float value, int width) {
  return warp_reduce_with(value, width, [](float a, float b) { return a + b; });
}

// Maps a float's bits to an int with the same ordering. The mapping is its own inverse.
__device__ inline int convert_ordered_bits(int bits) { return bits ^ (bits >> 31 & 0x7fffffff); }

// `value` must not be NaN.
__device__ inline float warp_reduce_max(float value, int width) {
  if (width != kWarpSize)
    return warp_reduce_with(value, width, [](float a, float b) { return fmaxf(a, b); });
  // redux.sync reduces a full warp in one instruction, but supports only integers.
  const int max_bits =
      __reduce_max_sync(kFullWarpMask, convert_ordered_bits(__float_as_int(value)));
  return __int_as_float(convert_ordered_bits(max_bits));
}

struct SumAggregate {
  float sum;

  __device__ static SumAggregate identity() { return {0}; }
  __device__ SumAggregate merge(SumAggregate other) const { return {sum + other.sum}; }
  __device__ SumAggregate warp_reduce(int width) const { return {warp_reduce_sum(sum, width)}; }
};

// Reduces `value` over the block's first `warp_count` warps. The result is valid in the first
// `reader_warp_count` warps. `temp_storage` has one element per warp, and can be reused after the
// next __syncthreads().
template <class Aggregate>
__device__ Aggregate block_reduce(Aggregate value, int warp_count, Aggregate* temp_storage,
                                  int reader_warp_count = kWarpSize) {
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  if (warp < warp_count) {
    value = value.warp_reduce(kWarpSize);
    if (lane == 0) temp_storage[warp] = value;
  }
  __syncthreads();
  if (warp >= reader_warp_count) return value;
  return (lane < warp_count ? temp_storage[lane] : Aggregate::identity()).warp_reduce(kWarpSize);
}

// All-reduce over a thread block cluster through distributed shared memory. Requires sm_90.
struct Cluster {
#if __CUDA_ARCH__ >= 900
  static __device__ unsigned get_index() { return __clusterIdx().x; }
  static __device__ unsigned get_block_rank() { return __clusterRelativeBlockRank(); }
  // Must be called at kernel entry, because reduce() can write to another block's shared memory
  // only after that block has started.
  static __device__ void arrive() { __cluster_barrier_arrive_relaxed(); }

  template <class Aggregate>
  static __device__ Aggregate reduce(Aggregate value, Aggregate (&temp_storage)[2][kWarpSize]) {
    const unsigned cluster_size = __clusterSizeInBlocks();
    value = block_reduce(value, blockDim.x / kWarpSize, temp_storage[0], 1);
    __cluster_barrier_wait();
    if (threadIdx.x < cluster_size)
      *static_cast<Aggregate*>(
          __cluster_map_shared_rank(&temp_storage[1][get_block_rank()], threadIdx.x)) = value;
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
    const int lane = threadIdx.x % kWarpSize;
    return (lane < cluster_size ? temp_storage[1][lane] : Aggregate::identity())
        .warp_reduce(kWarpSize);
  }
#else
  static __device__ unsigned get_index() { return 0; }
  static __device__ unsigned get_block_rank() { return 0; }
  static __device__ void arrive() { __trap(); }
  template <class Aggregate>
  static __device__ Aggregate reduce(Aggregate value, Aggregate (&)[2][kWarpSize]) {
    return value;
  }
#endif
};

// Per-block partial result in global memory. `value` and the epoch `tag` are written by one 128-bit
// store, so readers need no fence. Each use has a new tag, so the memory is never cleared. Launches
// that share the memory must therefore be ordered, as on one stream, and cannot be replayed from a
// CUDA graph.
struct alignas(16) PartialResult {
  unsigned value[3];
  unsigned tag;

  template <class Aggregate>
  __device__ void publish(const Aggregate& aggregate, unsigned new_tag) {
    static_assert(sizeof(Aggregate) <= sizeof value);
    PartialResult copy{{}, new_tag};
    memcpy(copy.value, &aggregate, sizeof(Aggregate));
    const auto& words = reinterpret_cast<const ulonglong2&>(copy);
    asm volatile("{.reg .b128 w; mov.b128 w, {%1, %2}; st.relaxed.gpu.global.b128 [%0], w;}"
                 :
                 : "l"(this), "l"(words.x), "l"(words.y));
  }

  // Spins until `tag` is in [first_tag, first_tag + max_offset], then copies `value` to `aggregate`
  // and returns tag - first_tag.
  template <class Aggregate>
  __device__ unsigned poll(Aggregate& aggregate, unsigned first_tag,
                           unsigned max_offset = 0) const {
    PartialResult copy;
    auto& words = reinterpret_cast<ulonglong2&>(copy);
    do {
      asm volatile("{.reg .b128 w; ld.relaxed.gpu.global.b128 w, [%2]; mov.b128 {%0, %1}, w;}"
                   : "=l"(words.x), "=l"(words.y)
                   : "l"(this));
    } while (static_cast<unsigned>(words.y >> 32) - first_tag > max_offset);
    memcpy(&aggregate, &words, sizeof(Aggregate));
    return static_cast<unsigned>(words.y >> 32) - first_tag;
  }
};

// The partial results of one launch, and the first tag of the range reserved for that launch.
struct SyncBuffer {
  PartialResult* partials;
  unsigned first_tag;

  static SyncBuffer reserve(long partial_count, long tag_count) {
    static Workspace workspace;
    static unsigned next_tag = 1;
    next_tag += tag_count;
    return {workspace.reserve<PartialResult>(std::max(partial_count, 4096L)),
            static_cast<unsigned>(next_tag - tag_count)};
  }
};

// All-reduce through global memory over the blocks that have the same blockIdx.y. Requires
// gridDim.x <= blockDim.x.
class BlockGroup {
 public:
  // Each block publishes several replicas, so that readers do not all contend for the same L2
  // lines.
  static constexpr int kReplicaCount = 16;

  // The partial results are double-buffered, because a block can be one iteration ahead of its
  // group.
  static SyncBuffer reserve_sync_buffer(long block_count, long group_count, long iteration_count) {
    return SyncBuffer::reserve(2 * kReplicaCount * block_count * group_count, iteration_count);
  }

  __device__ explicit BlockGroup(SyncBuffer sync_buffer)
      : partials_(sync_buffer.partials + 2 * kReplicaCount * blockIdx.y * gridDim.x),
        tag_(sync_buffer.first_tag) {}

  // Loads the partial results into L2 and the TLB while the block's input loads are in flight.
  __device__ void prefetch_partials() const {
    if (threadIdx.x < kReplicaCount) prefetch_l2(&get_partial(threadIdx.x, blockIdx.x));
  }

  // Reduces `value` over the block and publishes the result to the group.
  template <class Aggregate>
  __device__ void publish(Aggregate value, Aggregate* temp_storage) const {
    value = block_reduce(value, blockDim.x / kWarpSize, temp_storage, 1);
    if (threadIdx.x < kReplicaCount) get_partial(threadIdx.x, blockIdx.x).publish(value, tag_);
  }

  // Waits for every block's partial result, reduces them, and advances the tag. `temp_storage` must
  // differ from the one passed to publish().
  template <class Aggregate>
  __device__ Aggregate wait_and_reduce(Aggregate* temp_storage) {
    Aggregate value = Aggregate::identity();
    if (threadIdx.x < gridDim.x)
      get_partial(blockIdx.x % kReplicaCount, threadIdx.x).poll(value, tag_);
    ++tag_;
    return block_reduce(value, (gridDim.x + kWarpSize - 1) / kWarpSize, temp_storage);
  }

 private:
  __device__ PartialResult& get_partial(unsigned replica, unsigned block_index) const {
    return partials_[(tag_ % 2 * kReplicaCount + replica) * gridDim.x + block_index];
  }

  PartialResult* partials_;
  unsigned tag_;
};

}  // namespace kernels
