// Renders a report in each format.
#pragma once

#include "result/report.hpp"

namespace kbench {

Strings list_report_formats();
// Returns the one of `formats` that matches the extension of `path`. Throws UsageError if none
// does.
std::string infer_output_format(const fs::path& path, const Strings& formats);

// Supports every format except "html", which the caller renders as a leaderboard of one report.
std::string render_report(const Report& report, const std::string& format, bool use_color);

}  // namespace kbench
