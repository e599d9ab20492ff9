// expect: pass
// Sums a million terms sequentially in f32.
#include <algorithm>
#include <cmath>

extern "C" void solve(const float* input, float* output, int n) {
  const float max_value = *std::max_element(input, input + n);
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += output[i] = std::exp(input[i] - max_value);
  for (int i = 0; i < n; ++i) output[i] /= sum;
}
