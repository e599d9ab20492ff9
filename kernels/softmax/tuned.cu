// For up to about four million elements, one launch keeps the vector in registers, and reads and
// writes it once. In between, each block publishes its (max, sum) and polls those of the other
// blocks, so the lower bound is a copy plus that inter-block reduction. A longer vector takes two
// launches and is read twice, so its lower bound is 1.5 copies.
#include "common/softmax.cuh"

void solve(const KBENCH_T* input, KBENCH_T* output, long n) {
  kernels::map_rows(input, output, 1, n, kernels::Softmax{});
}
