// Builds and loads the reference of a case.
#pragma once

#include "runtime/variant_loader.hpp"
#include "verify/trial_buffers.hpp"

namespace kbench {

struct PendingReference {
  Build build;  // For a PyTorch model, the build of the module that computes its tolerances.
  std::shared_ptr<Worker> worker;  // Null for a built-in reference, which runs in the judge.
  Dependencies model_files;        // Empty unless the problem is a PyTorch model.
};

PendingReference start_reference(const Problem& problem, const LoaderContext& context);

// Waits for the build, and returns the files that the reference is made from.
Dependencies get_reference_dependencies(const PendingReference& pending, const Problem& problem);

// Waits for the build. Throws UsageError if the reference does not compile or has the wrong
// signature, and ReferenceError if it fails while it loads.
Reference load_reference(const PendingReference& pending, const Case& timed_case);

}  // namespace kbench
