// Identifies the program, the case and the settings that a result belongs to.
#pragma once

#include "engine/case_outcome.hpp"

namespace kbench {

// Returns a result with every field that does not depend on the verdict, its fingerprint included.
// Adds the texts of the variant's and the reference's sources to `source_texts`.
Result identify_variant(const CaseOutcome& outcome, const VariantOutcome& variant,
                        const RunOptions& options, Labels& source_texts);

}  // namespace kbench
