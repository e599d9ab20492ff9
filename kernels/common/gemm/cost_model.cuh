// Cost model that selects the GEMM kernel and its configuration. The constants are least-squares
// fits on an H200: to 650 shapes, with an error of about 15%, and to 117 shapes for the 16-bit
// wgmma kernel.
#pragma once

#include <cmath>

#include "common/gemm/mma_tf32.cuh"
#include "common/gemm/simt.cuh"
#include "common/gemm/skinny.cuh"
#include "common/gemm/wgmma_16bit.cuh"
#include "common/gemm/wgmma_f32.cuh"

namespace kernels::gemm {

template <class Args>
double to_megabytes(double element_count) {
  return element_count * sizeof(typename Args::Element) * 1e-6;
}

template <class Args>
double estimate_mma_us(const Args& args, const MmaPlan& plan) {
  const auto [a, b, m, k, n] = args;
  const int warp_count = plan.warps_m * plan.warps_n * plan.warps_k;
  const long height = std::min<long>(m, plan.warps_m * kWarpTile);
  const long width = std::min<long>(n, plan.warps_n * kWarpTile);
  const long block_count = get_mma_tile_count(args, plan) * plan.split_k;
  const long blocks_per_sm = ceil_div(block_count, get_sm_count());
  const double waves = ceil_div(blocks_per_sm, kMaxMmaWarps / warp_count);
  const double steps = ceil_div(k, kMmaStepK * plan.warps_k * plan.split_k);
  const double active_warps = ceil_div(height, kWarpTile) * ceil_div(width, kWarpTile) *
                              std::min<long>(plan.warps_k, ceil_div(k, kMmaStepK * plan.split_k));
  const double write_passes = ceil_div(height * plan.warps_n, 4 * warp_count);
  const double unaligned = can_vectorize_loads(args) ? 0 : 1;

  // These four times overlap partially, so the estimate is their Euclidean norm.
  const double dram_us = 0.22 * to_megabytes<Args>(1.0 * m * k + 1.0 * k * n + 1.0 * m * n);
  const double l2_us =
      0.14 * to_megabytes<Args>(1.0 * block_count * (height + width) * k / plan.split_k);
  const double issue_us =
      blocks_per_sm *
      (active_warps * steps * ((m > 16 ? 0.08 : 0.048) + 0.016 * unaligned) + 0.1 * warp_count);
  const double latency_us = waves * (steps * (0.6 + 0.1 * unaligned) +
                                     write_passes * (0.29 + 0.05 * plan.warps_k) + 0.11);
  const double split_k_reduction_us =
      plan.split_k > 1 ? 1.26 + 0.09 * plan.split_k * write_passes : 0;
  const double scalar_store_us =
      Args::kNeedsSplit && n % 4 != 0 ? 0.23 * to_megabytes<Args>(1.0 * m * n) : 0;
  return 0.64 + std::hypot(std::hypot(dram_us, l2_us), issue_us, latency_us) +
         split_k_reduction_us + scalar_store_us;
}

template <int RowsPerThread, class Args>
double estimate_skinny_us(const Args& args) {
  const int tile_n = 1 << std::min(5, ceil_log2(args.n));
  const double million_threads = 1e-6 * ceil_div(args.m, RowsPerThread) * round_up(args.n, tile_n);
  const double read_megabytes = to_megabytes<Args>(1.0 * (args.m + args.n) * args.k);
  const double serial_factor = std::min(6.0, args.k * tile_n / 8192.0);
  if (RowsPerThread == 1)
    return 1.27 + million_threads * (0.74 * args.k + 5.5) + 0.19 * read_megabytes +
           0.115 * std::log2(args.k) + 0.58 * serial_factor;
  return 1.38 + million_threads * (2.36 * args.k + 7.9) + 0.08 * read_megabytes +
         0.158 * std::log2(args.k) + 0.82 * serial_factor;
}

template <class Args>
double estimate_simt_us(const Args& args, int rows_per_warp) {
  const auto [a, b, m, k, n] = args;
  if (!Args::kNeedsSplit || k > kMaxSimtK) return HUGE_VAL;
  const double blocks_per_sm = ceil_div(get_simt_block_count(args, rows_per_warp), get_sm_count());
  const double steps = 1.0 * round_up(k, 4) / kSimtTileK;
  const double unaligned = (k % 4 != 0 ? 0.25 : 0) + (n % 4 != 0 ? 1 : 0);
  const double dram_us =
      (n % 4 != 0 ? 0.4 : 0.288) * to_megabytes<Args>(1.0 * m * k + 1.0 * k * n + 1.0 * m * n);
  const double issue_us =
      blocks_per_sm * (steps * (0.047 * rows_per_warp + 0.103 + 0.098 * unaligned) + 0.088);
  return 1.14 + std::hypot(dram_us, issue_us, (steps + 1) * (0.374 + 0.032 * rows_per_warp));
}

struct WgmmaPlan {
  int tile_n;
  TileScheduler scheduler;
  double time_us = HUGE_VAL;
};

template <class Args>
TileScheduler make_tile_scheduler(const Args& args, int tile_n) {
  const SplitOperands split_operands = make_split_layout(args);
  return {split_operands.tiles_m, static_cast<int>(ceil_div(args.n, tile_n)),
          split_operands.k_tile_count};
}

template <class Args>
double estimate_wgmma_f32_us(const Args& args, const TileScheduler& scheduler) {
  const SplitOperands split_operands = make_split_layout(args);
  const double waves = ceil_div(scheduler.get_tile_count(), get_sm_count());
  return 9.3 +
         0.79e-6 *
             split_operands.get_tile_offset(split_operands.tiles_m + split_operands.tiles_n, 0) +
         waves * (3.45 + 0.98 * split_operands.k_tile_count + (args.n % 2 != 0 ? 5 : 0));
}

template <class Args>
double estimate_wgmma_16bit_us(const Args& args, const TileScheduler& scheduler, int tile_n) {
  const auto [a, b, m, k, n] = args;
  const auto estimate_align_us = [](long rows, long cols) {
    return cols % 8 != 0 ? 1.76 + 0.5 * to_megabytes<Args>(1.0 * rows * cols) : 0;
  };
  const double waves = ceil_div(scheduler.get_tile_count(), get_sm_count());
  const double steps = ceil_div(scheduler.k_tile_count, scheduler.split_k),
               box_count = tile_n / kTmaBoxCols;
  const double area = box_count * std::min(1.0, 1.0 * m / kTileM);
  const double split_k_reduction_us =
      scheduler.split_k > 1 ? 1.65 + 0.267 * area * scheduler.split_k : 0;
  const double dram_us = 0.4 * to_megabytes<Args>(1.0 * m * k + 1.0 * k * n + 1.0 * m * n);
  const double tile_us = (n % 4 != 0 ? 2.8 : 0.21) * area + (0.263 + 0.108 * box_count) * steps;
  return 4.3 + estimate_align_us(m, k) + estimate_align_us(k, n) + split_k_reduction_us +
         std::hypot(dram_us, waves * tile_us);
}

template <class Args>
WgmmaPlan plan_wgmma(const Args& args) {
  WgmmaPlan best{};
  // TMA coordinates are 32-bit integers.
  if (!has_wgmma() || std::max({args.m, args.k, args.n}) > 1 << 30) return best;
  if (Args::kNeedsSplit) {
    const TileScheduler scheduler = make_tile_scheduler(args, kTileN);
    return {kTileN, scheduler, estimate_wgmma_f32_us(args, scheduler)};
  } else {
    for (int tile_n = kTmaBoxCols; tile_n <= kMaxTileN; tile_n *= 2) {
      TileScheduler scheduler = make_tile_scheduler(args, tile_n);
      const long max_split_k =
          std::min<long>({get_sm_count() / scheduler.get_tile_count(), scheduler.k_tile_count, 64});
      do {
        const double time_us = estimate_wgmma_16bit_us(args, scheduler, tile_n);
        if (time_us < best.time_us) best = {tile_n, scheduler, time_us};
      } while (tile_n < kMaxTileN && ++scheduler.split_k <= max_split_k);
    }
    return best;
  }
}

struct MmaEstimate {
  MmaPlan plan;
  double time_us;
};

template <class Args>
MmaEstimate plan_mma(const Args& args) {
  MmaEstimate best{{}, HUGE_VAL};
  for (const int warps_m : {1, 2, 4}) {
    for (const int warps_n : {1, 2, 4}) {
      for (int warps_k = 1; warps_m * warps_n * warps_k <= kMaxMmaWarps; warps_k *= 2) {
        for (const int split_k : {1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128}) {
          const MmaPlan plan{warps_m, warps_n, warps_k, split_k};
          if (warps_m * warps_n * warps_k < 4 ||
              (split_k > 1 && get_mma_tile_count(args, plan) > 4 * get_sm_count()))
            break;
          const double time_us = estimate_mma_us(args, plan);
          if (time_us < best.time_us) best = {plan, time_us};
        }
      }
    }
  }
  return best;
}

}  // namespace kernels::gemm
