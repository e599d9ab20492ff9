// Checks whether two sets of reports were measured under comparable conditions.
#pragma once

#include "regression/comparison.hpp"

namespace kbench {

// Throws UsageError if the reports differ in device, cache mode or problem definition.
void require_comparable(ReportSpan old_reports, ReportSpan new_reports);

// Returns a note for each difference that does not prevent a comparison, such as the driver
// version.
Strings list_changed_conditions(ReportSpan old_reports, ReportSpan new_reports);

}  // namespace kbench
