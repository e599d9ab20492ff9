// Compute limit probe: executes a case's `flops` as f16 MMAs on every tensor core, with operands in
// shared memory or registers. The operands are pseudorandom, because zeros draw less power and
// allow a higher clock.
#include <mma.h>

#include "common/gemm/hopper.cuh"
#include "common/launch.cuh"

namespace kernels::gemm {

constexpr int kThreads = 2 * kWarpgroupSize;
constexpr long kFlopsPerIteration = 2L * kTileM * kTileN * kTileK;

static __global__ void __launch_bounds__(kThreads)
    tensor_core_kernel(float* output, long iteration_count) {
  __shared__ alignas(kSwizzleAlignment) unsigned operands[2 * kTileBytes / 4];
  for (int i = threadIdx.x; iteration_count > 0 && i < 2 * kTileBytes / 4; i += kThreads) {
    operands[i] = (i * i * 0x9e3779b1u & 0x8fff8fff) | 0x30003000;
  }
  float sum = 0;
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  cuda::ptx::fence_proxy_async(cuda::ptx::space_shared);  // Makes `operands` visible to wgmma.
  __syncthreads();
  const unsigned smem_address = get_smem_address(operands);
  Accumulators<> accumulators{};
  for (long iteration = 0; iteration < iteration_count; ++iteration) {
    wgmma_fence();
    wgmma_k_major(accumulators, smem_address + threadIdx.x / kWarpgroupSize * kTileBytes / 2,
                  smem_address + kTileBytes, true);
    wgmma_commit_and_wait<1>();
  }
  wgmma_wait_group<0>();
  accumulators.fence_registers();
  for (const float value : accumulators.values) sum += value;
#else
  using namespace nvcuda::wmma;
  __syncthreads();
  fragment<matrix_a, 16, 16, 16, kbench::f16, row_major> a;
  fragment<matrix_b, 16, 16, 16, kbench::f16, col_major> b;
  fragment<accumulator, 16, 16, 16, float> accumulators[8];
  load_matrix_sync(a, reinterpret_cast<kbench::f16*>(operands), 16);
  load_matrix_sync(b, reinterpret_cast<kbench::f16*>(operands) + 256, 16);
  for (int i = 0; i < 8; ++i) fill_fragment(accumulators[i], i);
  for (long k_block = 0; k_block < iteration_count * kTileK / 16; ++k_block) {
    for (auto& tile : accumulators) mma_sync(tile, a, b, tile);
  }
  for (const auto& tile : accumulators) sum += tile.x[0];
#endif
  if (isnan(sum)) *output = sum;  // Never true; prevents dead code elimination.
}

}  // namespace kernels::gemm

void solve(void* /*input*/, float* output, long /*read_bytes*/, long /*written_bytes*/,
           long flops) {
  using namespace kernels::gemm;
  const int block_count = kernels::get_sm_count();
  tensor_core_kernel<<<block_count, kThreads>>>(output, flops / (kFlopsPerIteration * block_count));
}
