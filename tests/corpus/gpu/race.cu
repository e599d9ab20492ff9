// expect: wrong
// Reads the block's sum without a barrier. The cause varies between runs, so it is not checked.
#include "block_softmax.cuh"

void solve(const float* x, float* y, long n) { block_softmax<true><<<1, kThreads>>>(x, y, n); }
