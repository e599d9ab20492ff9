// Parses numbers and integer expressions in flags and configs: 1e6, 2^20, 1_000, dim == 0 ? 1 :
// rows.
#pragma once

#include <string_view>

#include "problem/problem.hpp"

namespace kbench {

// Each function throws a UsageError that quotes the text if the text is invalid.
Index evaluate_expression(std::string_view expression, const Values& variables = {});
double parse_real(std::string_view text);
double parse_positive_real(std::string_view text);

}  // namespace kbench
