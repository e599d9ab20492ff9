// A small case takes one fused launch that never writes the GEMM output to global memory. Its time
// is the sum of three latencies: the operand loads, the inter-block reduction and the last block's
// pass over the maxima. A large case runs gemm's tuned kernels and then an epilogue kernel.
#include "common/gemm/gemm.cuh"
#include "gemm_max_subtract_gelu/one_wave.cuh"

void solve(const float* x, const float* weight, const float* bias, float* output, long batch,
           long in_features, long out_features, int max_dim) {
  using namespace kernels::gemm;
  const GemmArgs<float, Layout::n_by_k> args{x, weight, batch, in_features, out_features};
  const MmaEstimate mma = plan_mma(args);
  const WgmmaPlan wgmma = plan_wgmma(args);
  if (estimate_one_wave_us(args) < std::min(mma.time_us, wgmma.time_us))
    return launch_one_wave(args, bias, output, max_dim);
  const auto epilogue = MaxSubtractGelu::create(bias, output, batch, out_features, max_dim);
  if (mma.time_us <= wgmma.time_us) return launch_mma(args, mma.plan, epilogue);
  launch_gemm_and_epilogue(epilogue, batch, out_features,
                           [&](float* y) { launch_wgmma(args, wgmma, y); });
}
