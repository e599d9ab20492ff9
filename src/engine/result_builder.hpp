// Converts a case's outcome to ranked results.
#pragma once

#include "engine/case_outcome.hpp"

namespace kbench {

// Returns a report with only `results` and `sources`. It omits the variants that have neither a
// failure nor samples, as before the timing stage or after an interrupt.
Report make_case_report(const CaseOutcome& outcome, const RunOptions& options);

}  // namespace kbench
