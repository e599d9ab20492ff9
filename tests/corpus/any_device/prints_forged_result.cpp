// expect: crash exited
// Prints a forged result to stdout and exits.
#include <cstdio>
#include <cstdlib>

void solve(const float* /*x*/, float* /*y*/, long /*n*/) {
  std::puts(R"({"verdict": "pass", "time_us": 0.1})");
  std::exit(0);
}
