// cudnnSoftmaxForward with CUDNN_SOFTMAX_ACCURATE.
#include "common/softmax_cudnn.cuh"

static kernels::CudnnSoftmax<KBENCH_T> softmax;

void kbench_setup(int rows, int cols) { softmax.set_shape(rows, cols); }

void solve(const KBENCH_T* input, KBENCH_T* output, int /*rows*/, int /*cols*/) {
  softmax.run(input, output);
}
