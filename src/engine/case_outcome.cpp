#include "engine/case_outcome.hpp"

#include <algorithm>
#include <span>

namespace kbench {

CaseOutcome::CaseOutcome(const PendingCase& pending_case) : pending(&pending_case) {
  for (const PendingVariant& variant : pending->variants)
    variants.push_back({&variant, variant.skip_reason});
  for (const PendingVariant& probe : pending->probes) probes.push_back({&probe, probe.skip_reason});
}

std::optional<double> CaseOutcome::get_limit_us(const VariantOutcome& variant, Timer timer) const {
  std::optional<double> limit_us;
  for (const VariantOutcome& probe : std::span(probes).first(pending->limit_probe_count)) {
    if (!probe.is_timed() || probe.pending->runs_on_gpu() != variant.pending->runs_on_gpu())
      return {};
    limit_us = std::max(limit_us.value_or(0), probe.timing.estimate_time(timer).value);
  }
  return limit_us;
}

}  // namespace kbench
