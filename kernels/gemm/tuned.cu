// Tensor core GEMM. For f32 accuracy, each f32 operand is split into a high and a low part, and
// three products replace one. On Hopper a large f32 GEMM uses f16 parts and runs at a third of the
// f16 tensor core rate, about four times the f32 FMA rate. 16-bit operands need one product.
// common/gemm/gemm.cuh selects the kernel for each shape.
#include "common/gemm/gemm.cuh"

void solve(const KBENCH_T* a, const KBENCH_T* b, KBENCH_T* c, long m, long k, long n) {
  using namespace kernels::gemm;
  launch_gemm(GemmArgs<KBENCH_T, Layout::k_by_n>{a, b, m, k, n}, c);
}
