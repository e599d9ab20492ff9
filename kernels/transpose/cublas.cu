// cuBLAS geam, with the first operand transposed and beta = 0.
#include "common/cublas.cuh"

void kbench_setup() { kernels::get_cublas_handle(); }

void solve(const float* input, float* output, long rows, long cols) {
  using namespace kernels;
  check_status(cublasSgeam_64(get_cublas_handle(), CUBLAS_OP_T, CUBLAS_OP_N, rows, cols, &kOne,
                              input, cols, &kZero, output, rows, output, rows));
}
