// Multithreaded, vectorized addition.
#include "common/cpu_rows.hpp"

void solve(const float* a, const float* b, float* c, long n) {
  using kernels::make_view;
  kernels::for_each_chunk(n, true, [=](long first, long count) {
    make_view(c + first, count) = make_view(a + first, count) + make_view(b + first, count);
  });
}
