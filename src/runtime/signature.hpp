// Checks a variant's parameter types against a problem's entry points.
#pragma once

#include "problem/case.hpp"
#include "worker/protocol.hpp"

namespace kbench {

// Returns, for example, `void solve(const float* input, float* output, long n)`. If `element_type`
// is not empty, it replaces the C++ name of the case's dtype.
std::string format_declaration(const Case& problem_case, const EntryPoint& entry,
                               std::string_view element_type = "");

// For example, `void reference(kbench::Input input, kbench::Output output, kbench::Index n)`.
std::string format_reference_declaration(const Case& problem_case);

// Returns the optional setup function of `entry`, which takes only its scalar arguments.
EntryPoint make_setup_entry(const Problem& problem, const EntryPoint& entry);

// Describes the first parameter whose type does not match.
std::optional<std::string> find_type_mismatch(const Case& problem_case, const EntryPoint& entry,
                                              const Signature& signature);
// Describes the first value that its parameter would truncate. The types must match.
std::optional<std::string> find_value_overflow(const Case& problem_case, const EntryPoint& entry,
                                               const Signature& signature);

}  // namespace kbench
