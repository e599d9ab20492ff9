// expect: crash exception
// Throws an exception from solve().
#include <stdexcept>

void solve(const float* /*x*/, float* /*y*/, long /*n*/) {
  throw std::runtime_error("intentional failure");
}
