// cuDNN processes a row with one block, so a long vector is slow.
#include "common/softmax_cudnn.cuh"

static kernels::CudnnSoftmax<KBENCH_T> softmax;

void kbench_setup(int n) { softmax.set_shape(1, n); }

void solve(const KBENCH_T* input, KBENCH_T* output, int /*n*/) { softmax.run(input, output); }
