// Finds and reads stored reports.
#pragma once

#include "result/report.hpp"

namespace kbench {

// The extension of the Google Benchmark export, which is JSON but not a report.
inline constexpr const char* kGbenchExtension = ".gbench.json";

// Returns the files in `paths`, and the .json and .jsonl files below the directories in `paths`,
// without duplicates. In a directory it skips hidden files, and files that kbench derives from
// reports, such as a leaderboard.
Paths find_reports(const Strings& paths);

// Each line of a .jsonl file is a batch record or a complete report. If an entry has several
// records with the same device, settings and flags, the last is used. Throws a UsageError that
// names the file.
std::vector<Report> read_reports(const Paths& files);

}  // namespace kbench
