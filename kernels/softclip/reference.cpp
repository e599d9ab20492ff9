#include <kbench/reference.hpp>

using kbench::Index;

// softplus(v) is max(v, 0) + log1p(exp(-beta |v|)) / beta. The two maxima and x make a clamp, which
// is exact however large x is.
void reference(kbench::Input input, kbench::Output output, Index n, double min_val, double max_val,
               double beta) {
  kbench::for_each(n, [=] KBENCH_FN(Index i) {
    const double x = input[i];
    const double clamped = min_val <= max_val ? fmin(fmax(x, min_val), max_val)
                                              : fmin(fmax(min_val + max_val - x, max_val), min_val);
    const double rounding_off =
        (log1p(exp(-beta * fabs(min_val - x))) - log1p(exp(-beta * fabs(x - max_val)))) / beta;
    // The formula as written cancels terms as large as x. That is allowed for ordinary inputs, but
    // not for the huge ones of --strict.
    const double scale = fmin(fabs(x), 1024) + fabs(min_val) + fabs(max_val) + 1 / beta;
    output.set(i, clamped + rounding_off, scale, {3, 16});
  });
}
