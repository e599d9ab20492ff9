// Reads and writes the JSON format of a report.
#pragma once

#include "result/report.hpp"

namespace kbench {

inline constexpr int kReportSchema = 1;

// `comparison` is the regression gate's outcome as JSON text, or empty if the gate did not run.
std::string render_json(const Report& report, const std::string& comparison = "");

// The following functions throw a UsageError that names the invalid field.
Report parse_report(std::string_view text);
void check_schema_version(Index schema);
// Also normalizes `result`, so that it has `time_us` and `time_ci_us` if and only if it passed.
void validate_result(Result& result);

}  // namespace kbench
