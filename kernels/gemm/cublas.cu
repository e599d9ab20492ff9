// cuBLAS GEMM, which computes in full f32 unless the dtype is tf32. cuBLAS is column-major, so the
// call computes cᵀ = bᵀ · aᵀ.
#include <kbench/half.hpp>
#include <type_traits>

#include "common/cublas.cuh"

#ifdef KBENCH_DTYPE_tf32
constexpr cublasComputeType_t kComputeType = CUBLAS_COMPUTE_32F_FAST_TF32;
#else
constexpr cublasComputeType_t kComputeType = CUBLAS_COMPUTE_32F;
#endif
constexpr cudaDataType kDataType = std::is_same_v<KBENCH_T, float>         ? CUDA_R_32F
                                   : std::is_same_v<KBENCH_T, kbench::f16> ? CUDA_R_16F
                                                                           : CUDA_R_16BF;

void kbench_setup() { kernels::get_cublas_handle(); }

void solve(const KBENCH_T* a, const KBENCH_T* b, KBENCH_T* c, int m, int k, int n) {
  using namespace kernels;
  check_status(cublasGemmEx(get_cublas_handle(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &kOne, b,
                            kDataType, n, a, kDataType, k, &kZero, c, kDataType, n, kComputeType,
                            CUBLAS_GEMM_DEFAULT));
}
