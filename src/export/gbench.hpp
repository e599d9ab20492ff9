// Exports Google Benchmark's JSON format, which its compare.py and benchmark dashboards read.
#pragma once

#include "result/report.hpp"

namespace kbench {

// Writes one benchmark for each case and variant that passed with every seed.
std::string render_gbench(const Report& report);

}  // namespace kbench
