#pragma once

#include "engine/session.hpp"
#include "verify/audit.hpp"

namespace kbench {

struct CaseAudit {
  std::string label;
  std::string unverifiable_reason;  // If it is set, no fault was injected.
  std::vector<FaultOutcome> faults;
};

// Injects up to `fault_count` faults for each case. Each case has one variant, its PyTorch form.
std::vector<CaseAudit> audit_cases(const Session& session, const EvaluationRequest& request,
                                   int fault_count);

}  // namespace kbench
