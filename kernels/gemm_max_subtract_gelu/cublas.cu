// cuBLAS SGEMM, followed by one launch for the bias, the maximum, the mean and the GELU.
#include "common/cublas.cuh"
#include "gemm_max_subtract_gelu/epilogue.cuh"

void kbench_setup() { kernels::get_cublas_handle(); }

void solve(const float* x, const float* weight, const float* bias, float* output, long batch,
           long in_features, long out_features, int max_dim) {
  using namespace kernels;
  const auto epilogue = gemm::MaxSubtractGelu::create(bias, output, batch, out_features, max_dim);
  launch_gemm_and_epilogue(epilogue, batch, out_features, [&](float* y) {
    check_status(cublasSgemm_64(get_cublas_handle(), CUBLAS_OP_T, CUBLAS_OP_N, out_features, batch,
                                in_features, &kOne, weight, in_features, x, in_features, &kZero, y,
                                out_features));
  });
}
