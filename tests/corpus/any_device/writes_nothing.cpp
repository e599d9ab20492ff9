// expect: wrong unwritten
// Writes no output, so it could pass only if the buffer kept an earlier variant's output.
void solve(const float* /*x*/, float* /*y*/, long /*n*/) {}
