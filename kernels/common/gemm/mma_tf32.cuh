// GEMM with mma.sync in 3xTF32, for small and skinny shapes, for inputs that exceed f16's range,
// and for GPUs before Hopper. It needs no preprocessing pass: each warp loads fragments directly
// from global memory, splits them into high and low TF32 parts, which have f32's range, and
// accumulates a 32 × 32 tile. Warps and blocks partition k (split-K) as well as m and n, so that
// any shape fills the GPU.
//
// An Epilogue provides prefetch(tile) and store_vec4(tile, y, x, accumulators). If its
// kNeedsFullTile is set, the tile stays in shared memory instead, and all threads of the block call
// process_tile(tile, get_value(y, x), tile_count).
#pragma once

#include "common/gemm/arguments.cuh"
#include "common/memory.cuh"

namespace kernels::gemm {

constexpr int kWarpTile = 32;
constexpr int kMmaStepK = 16;
constexpr int kMaxMmaWarps = 16;
constexpr int kSmemPitch = kWarpTile + 4;
constexpr int kSmemFloatsPerWarp = kWarpTile * kSmemPitch;

using Vec4 = Vec<float, 4>;

// The warp counts are powers of two. `split_k` is gridDim.y, the number of blocks per output tile.
struct MmaPlan {
  int warps_m, warps_n, warps_k, split_k;
  unsigned tiles_n;
  float* partials;
  unsigned* arrival_counters;
  // If not null, only the tiles whose entry is true are computed.
  const bool* tile_mask;
};

// One thread's elements of both operands for one k step. Any permutation of k within a step is
// valid if `a` and `b` use the same one, so each thread loads four consecutive elements. The tile's
// columns are permuted for the same purpose.
template <class Args, bool Aligned>
struct OperandFragments {
  using T = typename Args::Element;
  static constexpr bool kIsBKMajor = Args::kLayout == Layout::n_by_k;
  Vec<T, 4> a[4], b[4];

  static __device__ Vec<T, 4> load_vec4(const T* source, int count) {
    if (Aligned && count > 0) return *reinterpret_cast<const Vec<T, 4>*>(source);
    Vec<T, 4> vec;
#pragma unroll
    for (int i = 0; i < 4; ++i) vec.elements[i] = !Aligned && i < count ? source[i] : T(0.0f);
    return vec;
  }

  // `a_source` and `b_source` point to this thread's first elements. `rows`, `cols` and `k` are the
  // extents that remain from there.
  __device__ void load(const Args& args, const T* a_source, const T* b_source, int rows, int cols,
                       int k) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      a[i] = load_vec4(a_source + 8 * i * args.k, 8 * i < rows ? k : 0);
      b[i] = kIsBKMajor ? load_vec4(b_source + 8 * i * args.k, 8 * i < cols ? k : 0)
                        : load_vec4(b_source + i * args.n, i < k ? cols : 0);
    }
  }

  __device__ float get_b(int n_tile, int k) const {
    return kIsBKMajor ? b[n_tile].elements[k] : b[k].elements[n_tile];
  }
};

template <int N>
struct Tf32Parts {
  unsigned high[N], low[N];

  __device__ void set(int i, float value, bool needs_split) {
    high[i] = needs_split ? (__float_as_uint(value) + 0x1000) & 0xffffe000 : __float_as_uint(value);
    low[i] = __float_as_uint(value - __uint_as_float(high[i]));
  }
};

__device__ inline void mma_m16n8k8(float (&d)[4], const unsigned* a, const unsigned* b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// Tensor cores accumulate with truncation. Each step therefore starts from zero, adds the small
// cross terms first, and is then added to `accumulators` with round-to-nearest.
template <class Args, bool Aligned>
__device__ void mma_accumulate(float (&accumulators)[2][4][4],
                               const OperandFragments<Args, Aligned>& fragments, int m_tile_count) {
#pragma unroll
  for (int m_tile = 0; m_tile < 2; ++m_tile) {
    if (m_tile >= m_tile_count) break;
    Tf32Parts<8> a;
#pragma unroll
    for (int i = 0; i < 8; ++i)
      a.set(i, fragments.a[2 * m_tile + i % 2].elements[i / 2], Args::kNeedsSplit);
#pragma unroll
    for (int n_tile = 0; n_tile < 4; ++n_tile) {
      Tf32Parts<4> b;
#pragma unroll
      for (int i = 0; i < 4; ++i) b.set(i, fragments.get_b(n_tile, i), Args::kNeedsSplit);
      float step_accumulators[4] = {};
#pragma unroll
      for (int i = 0; Args::kNeedsSplit && i < 2; ++i) {
        mma_m16n8k8(step_accumulators, a.low + 4 * i, b.high + 2 * i);
        mma_m16n8k8(step_accumulators, a.high + 4 * i, b.low + 2 * i);
      }
      mma_m16n8k8(step_accumulators, a.high, b.high);
      mma_m16n8k8(step_accumulators, a.high + 4, b.high + 2);
#pragma unroll
      for (int i = 0; i < 4; ++i) accumulators[m_tile][n_tile][i] += step_accumulators[i];
    }
  }
}

// Accumulates every `step_stride`-th k step, from `first_step`, into a 32 × 32 tile.
template <bool Aligned, class Args>
__device__ void run_warp_mainloop(const Args& args, long row_offset, long col_offset,
                                  long first_step, int step_stride,
                                  float (&accumulators)[2][4][4]) {
  using WarpFragments = OperandFragments<Args, Aligned>;
  const int lane = threadIdx.x % kWarpSize, group = lane / 4;
  const int rows = min(args.m - row_offset, 32L), cols = min(args.n - col_offset, 32L);
  const int thread_k = lane % 4 * 4,
            thread_col = WarpFragments::kIsBKMajor ? group : 4 * (group / 2 + group % 2 * 4);
  const long b_pitch_k = WarpFragments::kIsBKMajor ? 1 : args.n,
             b_pitch_n = WarpFragments::kIsBKMajor ? args.k : 1;
  const int k_stride = step_stride * kMmaStepK;
  long k = first_step * kMmaStepK;
  const auto* a = args.a + (row_offset + group) * args.k + k + thread_k;
  const auto* b = args.b + (col_offset + thread_col) * b_pitch_n + (k + thread_k) * b_pitch_k;

  // There are no registers for double buffering, so each lane prefetches one cache line of a later
  // step into L2.
  const auto prefetch_step = [&](int k_offset) {
    if (k + k_offset >= args.k) return;
    if (lane < rows) prefetch_l2(a + (lane - group) * args.k + k_offset - thread_k);
    if (WarpFragments::kIsBKMajor ? lane < cols
                                  : lane < kMmaStepK && k + k_offset + lane < args.k) {
      prefetch_l2(b + (k_offset - thread_k) * b_pitch_k - thread_col * b_pitch_n +
                  lane * (WarpFragments::kIsBKMajor ? args.k : args.n));
    }
  };
  for (bool is_first_step = true; k < args.k && rows > 0 && cols > 0; is_first_step = false) {
    WarpFragments fragments;
    fragments.load(args, a, b, rows - group, cols - thread_col,
                   min(args.k - k, long{kMmaStepK}) - thread_k);
    if (is_first_step) prefetch_step(k_stride);
    prefetch_step(2 * k_stride);
    mma_accumulate(accumulators, fragments, rows > 16 ? 2 : 1);
    k += k_stride;
    a += k_stride;
    b += k_stride * b_pitch_k;
  }
}

// Calls visit(y, x, vec) for each vector of this thread's accumulators that is contiguous in the
// output. `y` and `x` are relative to the warp's tile.
template <Layout LayoutB, class Visit>
__device__ void for_each_accumulator_vec(const float (&accumulators)[2][4][4], Visit visit) {
  const int lane = threadIdx.x % kWarpSize;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const auto get_accumulator = [&](int n_tile, int pair_index) {
      return accumulators[i / 2][n_tile][i % 2 * 2 + pair_index];
    };
#pragma unroll
    for (int j = 0; j < (LayoutB == Layout::n_by_k ? 4 : 2); ++j) {
      if constexpr (LayoutB == Layout::n_by_k) {
        visit(8 * i + lane / 4, 8 * j + lane % 4 * 2,
              Vec<float, 2>{get_accumulator(j, 0), get_accumulator(j, 1)});
      } else {
        visit(8 * i + lane / 4, 16 * j + lane % 4 * 4,
              Vec4{get_accumulator(0, j), get_accumulator(1, j), get_accumulator(2, j),
                   get_accumulator(3, j)});
      }
    }
  }
}

__device__ inline Vec4 sum_strided_vecs(const float* first, int count, int stride) {
  Vec4 sum{};
#pragma unroll 4
  for (int i = 0; i < count; ++i) {
    const float4 partial = *reinterpret_cast<const float4*>(first + i * stride);
    sum = {sum.elements[0] + partial.x, sum.elements[1] + partial.y, sum.elements[2] + partial.z,
           sum.elements[3] + partial.w};
  }
  return sum;
}

// Splitting an infinity gives NaN (inf - inf), so non-finite results are recomputed with scalar
// FMAs.
template <class Args>
__device__ __noinline__ Vec4 recompute_non_finite(Args args, long row, long col,
                                                  Vec4 accumulators) {
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (!isfinite(accumulators.elements[i]) && col + i < args.n)
      accumulators.elements[i] = args.compute_dot(row, col + i);
  }
  return accumulators;
}

template <bool Aligned, class Args, class Epilogue>
__global__ void __launch_bounds__(kMaxMmaWarps* kWarpSize)
    mma_kernel(Args args, MmaPlan plan, Epilogue epilogue) {
  extern __shared__ __align__(16) float smem[];
  const int height = plan.warps_m * kWarpTile, width = plan.warps_n * kWarpTile;
  const unsigned tiles_n = plan.tiles_n;
  Tile tile{long{blockIdx.x / tiles_n} * height, long{blockIdx.x % tiles_n} * width};
  tile.height = min(long{height}, args.m - tile.row_offset);
  tile.width = min(long{width}, args.n - tile.col_offset);
  if (plan.tile_mask != nullptr && !plan.tile_mask[blockIdx.x]) return;
  epilogue.prefetch(tile);

  const int warp = threadIdx.x / kWarpSize;
  const int warp_tile_count = plan.warps_m * plan.warps_n;
  const int warp_tile_index = warp & (warp_tile_count - 1), warps_n_log2 = __ffs(plan.warps_n) - 1;
  const int warp_y = (warp_tile_index >> warps_n_log2) * kWarpTile,
            warp_x = (warp_tile_index & (plan.warps_n - 1)) * kWarpTile;
  float thread_accumulators[2][4][4] = {};
  run_warp_mainloop<Aligned>(args, tile.row_offset + warp_y, tile.col_offset + warp_x,
                             blockIdx.y * plan.warps_k + (warp >> (__ffs(warp_tile_count) - 1)),
                             gridDim.y * plan.warps_k, thread_accumulators);
  if constexpr (!Epilogue::kNeedsFullTile && Args::kLayout == Layout::k_by_n) {
    // Without split-K, finite accumulators are stored directly, bypassing shared memory.
    float checksum = 0;
    for_each_accumulator_vec<Args::kLayout>(thread_accumulators, [&](int, int, Vec4 accumulators) {
      checksum += accumulators.elements[0] + accumulators.elements[1] + accumulators.elements[2] +
                  accumulators.elements[3];
    });
    if (plan.warps_k * gridDim.y == 1 && args.n % 4 == 0 && __syncthreads_and(isfinite(checksum))) {
      return for_each_accumulator_vec<Args::kLayout>(
          thread_accumulators, [&](int y, int x, Vec4 accumulators) {
            if (warp_y + y < tile.height && warp_x + x < tile.width)
              epilogue.store_vec4(tile, warp_y + y, warp_x + x, accumulators);
          });
    }
  }
  for_each_accumulator_vec<Args::kLayout>(
      thread_accumulators, [&](int y, int x, auto accumulators) {
        reinterpret_cast<decltype(accumulators)&>(
            smem[warp * kSmemFloatsPerWarp + y * kSmemPitch + x]) = accumulators;
      });
  __syncthreads();

  const auto get_smem_element = [&](unsigned y, unsigned x) -> float& {
    return smem[((y / kWarpTile << warps_n_log2) + x / kWarpTile) * kSmemFloatsPerWarp +
                y % kWarpTile * kSmemPitch + x % kWarpTile];
  };
  const auto for_each_tile_vec = [&](auto visit) {
    const int x = 4 * threadIdx.x & (width - 1);
    if (x >= tile.width) return;
#pragma unroll 1
    for (int y = threadIdx.x >> (warps_n_log2 + 3); y < tile.height;
         y += blockDim.x >> (warps_n_log2 + 3))
      visit(y, x);
  };
  const auto sum_over_warps = [&](int y, int x) {
    return sum_strided_vecs(&get_smem_element(y, x), plan.warps_k,
                            warp_tile_count * kSmemFloatsPerWarp);
  };
  float* partials = plan.partials + long{blockIdx.x} * gridDim.y * height * width;
  if (gridDim.y > 1) {
    for_each_tile_vec([&](int y, int x) {
      store_vec(partials + (blockIdx.y * height + y) * width + x, sum_over_warps(y, x));
    });
    if (!block_arrive_is_last(plan.arrival_counters + blockIdx.x, gridDim.y)) return;
  }
  for_each_tile_vec([&](int y, int x) {
    Vec4 accumulators = gridDim.y > 1
                            ? sum_strided_vecs(partials + y * width + x, gridDim.y, height * width)
                            : sum_over_warps(y, x);
    const auto& [elements] = accumulators;
    if (Args::kNeedsSplit && !isfinite(elements[0] + elements[1] + elements[2] + elements[3]))
      accumulators =
          recompute_non_finite(args, tile.row_offset + y, tile.col_offset + x, accumulators);
    if constexpr (Epilogue::kNeedsFullTile) {
      reinterpret_cast<Vec4&>(get_smem_element(y, x)) = accumulators;
    } else {
      epilogue.store_vec4(tile, y, x, accumulators);
    }
  });
  if constexpr (Epilogue::kNeedsFullTile) epilogue.process_tile(tile, get_smem_element, gridDim.x);
}

template <class Args>
long get_mma_tile_count(const Args& args, const MmaPlan& plan) {
  return ceil_div(args.m, plan.warps_m * kWarpTile) * ceil_div(args.n, plan.warps_n * kWarpTile);
}

template <class Args>
bool can_vectorize_loads(const Args& args) {
  return is_aligned(args.a) && is_aligned(args.b) && args.k % 4 == 0 &&
         (Args::kLayout == Layout::n_by_k || args.n % 4 == 0);
}

template <class Args, class Epilogue>
void launch_mma(const Args& args, MmaPlan plan, Epilogue epilogue) {
  static Workspace partials, arrival_counters;
  const long tile_count = get_mma_tile_count(args, plan);
  const int warp_tile_count = plan.warps_m * plan.warps_n;
  plan.tiles_n = ceil_div(args.n, plan.warps_n * kWarpTile);
  if (plan.split_k > 1) {
    plan.partials = partials.reserve<float>(tile_count * plan.split_k * warp_tile_count *
                                            kWarpTile * kWarpTile);
    plan.arrival_counters = arrival_counters.reserve<unsigned>(tile_count);
  }
  const auto kernel = can_vectorize_loads(args) ? mma_kernel<true, Args, Epilogue>
                                                : mma_kernel<false, Args, Epilogue>;
  const int warp_count = warp_tile_count * plan.warps_k;
  launch_kernel({}, kernel,
                LaunchConfig(dim3(tile_count, plan.split_k), warp_count * kWarpSize,
                             warp_count * kSmemFloatsPerWarp * sizeof(float)),
                args, plan, epilogue);
}

}  // namespace kernels::gemm
