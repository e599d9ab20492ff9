// Wrappers for Hopper's asynchronous instructions: mbarrier, TMA loads and wgmma.
#pragma once

#include <cuda.h>

#include <kbench/half.hpp>
#include <type_traits>

#include "common/launch.cuh"

// Only sm_90a device code uses cuda::ptx, so the other compilation passes do not parse it.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include <cuda/ptx>
#endif

namespace kernels::gemm {

// A K-major operand tile in shared memory has 128 rows of kTileK 16-bit elements, with the 128-byte
// swizzle: 16-byte chunk c of a row is stored at chunk c ^ (row % 8).
constexpr int kTileM = 128;
constexpr int kTileN = kTileM;
constexpr int kTileK = 64;
constexpr int kTileBytes = kTileM * kTileK * 2;
// An N-major operand consists of TMA boxes of kTileK rows and kTmaBoxCols columns, with the same
// swizzle.
constexpr int kTmaBoxCols = 64;
constexpr int kTmaBoxBytes = kTileK * kTmaBoxCols * 2;
constexpr int kSwizzleAlignment = 1024;
constexpr int kWarpgroupSize = 128;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

__device__ inline unsigned get_smem_address(const void* data) {
  return __cvta_generic_to_shared(data);
}

struct Mbarrier {
  std::uint64_t state;

  __device__ void init(int arrival_count) { cuda::ptx::mbarrier_init(&state, arrival_count); }

  // Arrives at the same barrier in the cluster's block `block_rank`. This is inline PTX because
  // cuda::ptx has a remote release arrive only at cluster scope, which adds a memory barrier.
  __device__ void arrive_remote(unsigned block_rank) {
    asm volatile(
        "{.reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
        "mbarrier.arrive.shared::cluster.b64 _, [remote];}"
        :
        : "r"(get_smem_address(this)), "r"(block_rank)
        : "memory");
  }

  __device__ void arrive_expect_tx(int size_bytes) {
    using namespace cuda::ptx;
    mbarrier_arrive_expect_tx(sem_release, scope_cta, space_shared, &state, size_bytes);
  }

  // Waits until the phase with the given `parity` is complete.
  __device__ void wait(int parity) {
    while (!cuda::ptx::mbarrier_try_wait_parity(&state, parity)) {
    }
  }
};

// A TMA load writes to `smem_address` in each block of the cluster whose bit is set in
// `multicast_mask`, or in this block if the mask is 0, and then signals `barrier`.
struct TmaDestination {
  unsigned smem_address;
  Mbarrier& barrier;
  std::uint16_t multicast_mask;
};

__device__ inline void tma_load_bulk(TmaDestination destination, const void* source,
                                     int size_bytes) {
  using namespace cuda::ptx;
  const auto& [smem_address, barrier, multicast_mask] = destination;
  void* smem = __cvta_shared_to_generic(smem_address);
  if (multicast_mask == 0) {
    cp_async_bulk(space_cluster, space_global, smem, source, size_bytes, &barrier.state);
  } else {
    cp_async_bulk(space_cluster, space_global, smem, source, size_bytes, &barrier.state,
                  multicast_mask);
  }
}

// Loads the box of `map` that starts at (`row`, `col`). Out-of-bounds elements are read as zero.
__device__ inline void tma_load_2d(TmaDestination destination, const CUtensorMap& map, int row,
                                   int col) {
  using namespace cuda::ptx;
  const auto& [smem_address, barrier, multicast_mask] = destination;
  void* smem = __cvta_shared_to_generic(smem_address);
  if (multicast_mask == 0) {
    cp_async_bulk_tensor(space_cluster, space_global, smem, &map, {col, row}, &barrier.state);
  } else {
    cp_async_bulk_tensor(space_cluster, space_global, smem, &map, {col, row}, &barrier.state,
                         multicast_mask);
  }
}

// One thread's part of a warpgroup's 64 × TileN accumulator tile. In thread t, values[i] is at:
//   row     t / 32 * 16 + t % 32 / 4 + i / 2 % 2 * 8
//   column  i / 4 * 8 + t % 4 * 2 + i % 2
template <int TileN = kTileN>
struct Accumulators {
  float values[TileN / 2];

  // Keeps the compiler from moving accesses to `values` across this call.
  __device__ void fence_registers() {
#pragma unroll
    for (float& value : values) asm volatile("" : "+f"(value) : : "memory");
  }
};

__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" : : : "memory"); }

// Waits until at most MaxPending wgmma groups are incomplete.
template <int MaxPending>
__device__ void wgmma_wait_group() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" : : "n"(MaxPending) : "memory");
}

// Commits a wgmma group, and waits until at most MaxPending groups are incomplete.
template <int MaxPending>
__device__ void wgmma_commit_and_wait() {
  asm volatile("wgmma.commit_group.sync.aligned;" : : : "memory");
  wgmma_wait_group<MaxPending>();
}

#define KERNELS_OUTPUTS_8(d, i)                                                               \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), \
      "+f"(d[i + 6]), "+f"(d[i + 7])
#define KERNELS_OUTPUTS_32(d, i)                                                      \
  KERNELS_OUTPUTS_8(d, i), KERNELS_OUTPUTS_8(d, i + 8), KERNELS_OUTPUTS_8(d, i + 16), \
      KERNELS_OUTPUTS_8(d, i + 24)
#define KERNELS_OUTPUTS_64(d, i) KERNELS_OUTPUTS_32(d, i), KERNELS_OUTPUTS_32(d, i + 32)
#define KERNELS_REGS_0_31                                                 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15," \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define KERNELS_REGS_32_63                                                          \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47," \
  "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define KERNELS_REGS_0_63 KERNELS_REGS_0_31 "," KERNELS_REGS_32_63
#define KERNELS_REGS_64_127                                                                     \
  "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79,"             \
  "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95,"             \
  "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111," \
  "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define KERNELS_WGMMA(cols, type, registers, descriptors, scale_d, ...)                          \
  asm volatile("{.reg .pred p; setp.ne.b32 p, " scale_d                                          \
               ", 0;"                                                                            \
               "wgmma.mma_async.sync.aligned.m64n" #cols "k16.f32." type "." type " {" registers \
               "}, " descriptors ", p, 1, 1, 0, 1;}"                                             \
               : __VA_ARGS__                                                                     \
               : "l"(make_smem_descriptor(a + 32 * k_block)),                                    \
                 "l"(make_smem_descriptor(b + 16 * 128 * k_block, kTmaBoxBytes)),                \
                 "r"(int{accumulate || k_block > 0}))
#define KERNELS_WGMMA_FOR_TILE_N(d, type)                                                     \
  if constexpr (TileN == 64) {                                                                \
    KERNELS_WGMMA(64, type, KERNELS_REGS_0_31, "%32, %33", "%34", KERNELS_OUTPUTS_32(d, 0));  \
  } else if constexpr (TileN == 128) {                                                        \
    KERNELS_WGMMA(128, type, KERNELS_REGS_0_63, "%64, %65", "%66", KERNELS_OUTPUTS_64(d, 0)); \
  } else {                                                                                    \
    KERNELS_WGMMA(256, type, KERNELS_REGS_0_63 "," KERNELS_REGS_64_127, "%128, %129", "%130", \
                  KERNELS_OUTPUTS_64(d, 0), KERNELS_OUTPUTS_64(d, 64));                       \
  }

// Returns the wgmma matrix descriptor of a tile with the 128-byte swizzle. For an N-major tile,
// `leading_byte_offset` is the distance between groups of 64 columns.
__device__ inline unsigned long long make_smem_descriptor(unsigned address,
                                                          unsigned leading_byte_offset = 16) {
  constexpr unsigned long long kSwizzle128 = 1ull << 62;
  constexpr unsigned long long kStrideByteOffset = 1024ull / 16 << 32;
  return kSwizzle128 | kStrideByteOffset | leading_byte_offset / 16 << 16 |
         (address & 0x3ffff) >> 4;
}

// Issues accumulators = (accumulate ? accumulators : 0) + A · Bᵀ in f16. `a` is the shared memory
// address of 64 rows of a K-major tile, and `b` is that of a full K-major tile.
__device__ inline void wgmma_k_major(Accumulators<>& accumulators, unsigned a, unsigned b,
                                     bool accumulate) {
#pragma unroll
  for (int k_block = 0; k_block < kTileK / 16; ++k_block) {
    asm volatile(
        "{.reg .pred p; setp.ne.b32 p, %66, 0;"
        "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" KERNELS_REGS_0_63
        "}, %64, %65, p, 1, 1, 0, 0;}"
        : KERNELS_OUTPUTS_64(accumulators.values, 0)
        : "l"(make_smem_descriptor(a + 32 * k_block)), "l"(make_smem_descriptor(b + 32 * k_block)),
          "r"(int{accumulate || k_block > 0}));
  }
}

// Like wgmma_k_major(), but for f16 or bf16, and `b` is N-major: one, two or four TMA boxes.
template <class Half, int TileN>
__device__ void wgmma_n_major(Accumulators<TileN>& accumulators, unsigned a, unsigned b,
                              bool accumulate) {
#pragma unroll
  for (int k_block = 0; k_block < kTileK / 16; ++k_block) {
    if constexpr (std::is_same_v<Half, kbench::f16>) {
      KERNELS_WGMMA_FOR_TILE_N(accumulators.values, "f16")
    } else {
      KERNELS_WGMMA_FOR_TILE_N(accumulators.values, "bf16")
    }
  }
}

#undef KERNELS_WGMMA_FOR_TILE_N
#undef KERNELS_WGMMA
#undef KERNELS_REGS_64_127
#undef KERNELS_REGS_0_63
#undef KERNELS_REGS_32_63
#undef KERNELS_REGS_0_31
#undef KERNELS_OUTPUTS_64
#undef KERNELS_OUTPUTS_32
#undef KERNELS_OUTPUTS_8
#endif

// Only code compiled for sm_90a has wgmma. Code compiled for sm_90, or from its PTX, runs on the
// same GPU but cannot use wgmma.
static __device__ bool compiled_with_wgmma =
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    true;
#else
    false;
#endif

inline bool has_wgmma() {
  static const bool value = read_device_variable(compiled_with_wgmma);
  return value;
}

}  // namespace kernels::gemm
