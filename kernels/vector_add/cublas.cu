// geam adds in one pass, whereas copy and axpy take two. geam works on 2D tiles, so the vector is
// reshaped into a matrix and a remainder.
#include "common/cublas.cuh"

void kbench_setup() { kernels::get_cublas_handle(); }

void solve(const float* a, const float* b, float* c, long n) {
  using namespace kernels;
  const auto add = [=](long first, long height, long width) {
    if (height * width == 0) return;
    check_status(cublasSgeam_64(get_cublas_handle(), CUBLAS_OP_N, CUBLAS_OP_N, height, width, &kOne,
                                a + first, height, &kOne, b + first, height, c + first, height));
  };
  const long height = n < (1 << 20) ? n : 8192;
  add(0, height, n / height);
  add(n - n % height, n % height, 1);
}
