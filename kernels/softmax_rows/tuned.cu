// Reads and writes each row once. Depending on `cols`, a row stays in the registers of part of a
// warp, a block, a cluster or a group of co-resident blocks, so the lower bound is a copy of the
// same bytes.
#include "common/softmax.cuh"

void solve(const KBENCH_T* input, KBENCH_T* output, long rows, long cols) {
  kernels::map_rows(input, output, rows, cols, kernels::Softmax{});
}
