// Computes c = a · b with the kernel that cost_model.cuh estimates to be fastest for the shape.
#pragma once

#include "common/gemm/cost_model.cuh"

namespace kernels::gemm {

template <class T>
struct StoreEpilogue {
  static constexpr bool kNeedsFullTile = false;
  T* c;
  long n;

  __device__ void prefetch(const Tile& /*tile*/) const {}
  __device__ void store_vec4(const Tile& tile, int y, int x, Vec4 accumulators) const {
    const auto& [elements] = accumulators;
    store_vec_guarded(c + (tile.row_offset + y) * n + tile.col_offset + x,
                      Vec<T, 4>{elements[0], elements[1], elements[2], elements[3]},
                      tile.width - x);
  }
};

template <Layout LayoutB>
void launch_wgmma(const GemmArgs<float, LayoutB>& args, const WgmmaPlan& plan, float* c) {
  static Workspace mask_workspace;
  const TileScheduler& scheduler = plan.scheduler;
  bool* fallback_mask = mask_workspace.reserve<bool>(scheduler.get_tile_count());
  launch_warp_specialized(
      CollectiveF32{make_split_operands(args), c, args.m, args.k, args.n, fallback_mask},
      scheduler);
  launch_mma(args, {4, 4, 1, 1, 0, nullptr, nullptr, fallback_mask},
             StoreEpilogue<float>{c, args.n});
}

template <class T>
  requires(sizeof(T) == 2)
void launch_wgmma(const GemmArgs<T, Layout::k_by_n>& args, const WgmmaPlan& plan, T* c) {
  static Workspace a_copy, b_copy;
  const auto launch = plan.tile_n == 64    ? launch_wgmma_16bit<64, T>
                      : plan.tile_n == 128 ? launch_wgmma_16bit<128, T>
                                           : launch_wgmma_16bit<kMaxTileN, T>;
  launch(make_tensor_map(args.a, args.m, args.k, kTileM, a_copy),
         make_tensor_map(args.b, args.k, args.n, kTileK, b_copy), c, args.m, args.n,
         plan.scheduler);
}

template <class T>
void launch_gemm(const GemmArgs<T, Layout::k_by_n>& args, T* c) {
  const MmaEstimate mma = plan_mma(args);
  const double one_row_us = estimate_skinny_us<1>(args), four_rows_us = estimate_skinny_us<4>(args);
  const int simt_rows = std::min({2, 4, 8, 16}, [&](int rows, int other_rows) {
    return estimate_simt_us(args, rows) < estimate_simt_us(args, other_rows);
  });
  const double simt_us = estimate_simt_us(args, simt_rows);
  const double best_us = std::min({mma.time_us, one_row_us, four_rows_us, simt_us});
  if (const WgmmaPlan wgmma = plan_wgmma(args); wgmma.time_us < best_us)
    return launch_wgmma(args, wgmma, c);
  if constexpr (std::is_same_v<T, float>) {
    if (simt_us == best_us) return launch_simt(args, c, simt_rows);
  }
  if (one_row_us == best_us) return launch_skinny<1>(args, c);
  if (four_rows_us == best_us) return launch_skinny<4>(args, c);
  launch_mma(args, mma.plan, StoreEpilogue<T>{c, args.n});
}

}  // namespace kernels::gemm
