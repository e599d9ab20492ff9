// expect: timeout timeout
// Sleeps on the host for longer than the timeout.
#include <unistd.h>

void solve(const float* /*x*/, float* /*y*/, long /*n*/) { sleep(8); }
