// expect: crash signal
// Raises SIGSEGV on the host.
#include <csignal>

void solve(const float* /*x*/, float* /*y*/, long /*n*/) { std::raise(SIGSEGV); }
