// expect: timeout timeout
// Runs a kernel for 4 s, which exceeds the timeout.
#include "../any_device/softmax_steps.hpp"

void solve(const float*, float*, long) { spin<<<1, 1>>>(4'000'000'000); }
