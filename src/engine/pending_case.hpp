#pragma once

#include "engine/request.hpp"
#include "verify/reference.hpp"

namespace kbench {

// One case under one seed, with the builds of its reference, variants and probes started.
struct PendingCase {
  std::vector<Trial> trials;
  std::uint64_t seed = 0;
  Strings requested_dtypes;
  PendingReference reference;
  std::vector<PendingVariant> variants;
  // The first `limit_probe_count` measure the hardware limit. The others are memory probes that
  // only measure a trusted round trip, on a device that has no limit probe.
  std::vector<PendingVariant> probes;
  std::size_t limit_probe_count = 0;

  [[nodiscard]] const Case& get_timed_case() const { return trials[0].problem_case; }
  // The distinct workers of the variants and the probes. A variant that is known not to compile
  // has one only if it is already running.
  [[nodiscard]] std::vector<Worker*> list_workers() const;
  // Starts those workers and the reference's worker, and returns without waiting.
  void start_workers() const;
  // Makes the workers release the case's buffers, because they may go on to serve other cases.
  void unmap_memory() const;
};

PendingCase start_case(const CaseRequest& request, std::uint64_t seed,
                       const LoaderContext& context);

void start_probes(PendingCase& pending, const LoaderContext& context);

}  // namespace kbench
