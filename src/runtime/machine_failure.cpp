#include "runtime/machine_failure.hpp"

#include <algorithm>

#include "build/diagnostics.hpp"

namespace kbench {

bool is_out_of_memory(const Failure& failure) {
  return std::ranges::any_of(
      Strings{"bad_alloc", "MemoryError", "out of memory", "allocate memory", "ALLOC_FAILED"},
      [&](const std::string& message) { return failure.reason.contains(message); });
}

bool is_machine_failure(const Failure& failure, const BuildSpec& build_spec,
                        bool is_memory_exhausted) {
  if (failure.verdict != Verdict::crash && failure.verdict != Verdict::build_error) return false;
  if (failure.cause != "compile" && is_out_of_memory(failure)) return is_memory_exhausted;
  return reports_exhausted_resource(failure.reason, build_spec);
}

}  // namespace kbench
