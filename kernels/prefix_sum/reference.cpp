#include <kbench/reference.hpp>

using kbench::Index;
using kbench::Terms;

// Elements that one thread takes in sequence.
constexpr Index kRun = 16;

// Calls emit(i, the sum of term(0) to term(i)). `before` holds those sums at the end of each run.
template <class Term, class Emit>
void finish_runs(Index n, const Terms* before, Term term, Emit emit) {
  kbench::for_each((n + kRun - 1) / kRun, [=] KBENCH_FN(Index run) {
    Terms total = run == 0 ? Terms{} : before[run - 1];
    for (Index i = run * kRun; i < (run + 1) * kRun && i < n; ++i) emit(i, total = total + term(i));
  });
}

void scan_in_place(Terms* terms, Index n);

// The sum from the start to the end of each whole run.
template <class Term>
kbench::Array<Terms> sums_by_run(Index n, Term term) {
  auto sums = kbench::make_array<Terms>(n / kRun + 1);
  Terms* sum = sums.get();
  kbench::for_each(n / kRun, [=] KBENCH_FN(Index run) {
    Terms total;
    for (Index i = run * kRun; i < (run + 1) * kRun; ++i) total = total + term(i);
    sum[run] = total;
  });
  if (n / kRun > 1) scan_in_place(sum, n / kRun);
  return sums;
}

void scan_in_place(Terms* terms, Index n) {
  const auto term = [=] KBENCH_FN(Index i) { return terms[i]; };
  finish_runs(n, sums_by_run(n, term).get(), term,
              [=] KBENCH_FN(Index i, const Terms& total) { terms[i] = total; });
}

void reference(kbench::Input input, kbench::Output output, Index n) {
  // Many scans find a block's offset by taking its own sum from the sum through it, which leaves
  // the rounding of later terms in it. That is allowed for ordinary inputs, but not for the huge
  // ones of --strict.
  const double later = kbench::reduce(
      n, 0.0, kbench::Max{}, [=] KBENCH_FN(Index i) { return fmin(fabs(input[i]), 1024) / 2; });
  const auto term = [=] KBENCH_FN(Index i) { return Terms::of(input[i]); };
  finish_runs(n, sums_by_run(n, term).get(), term, [=] KBENCH_FN(Index i, const Terms& total) {
    output.set(i, total.sum, total.scale() < later ? later : total.scale(), total.roundings());
  });
}
