// Renders a comparison in human-readable and machine-readable formats.
#pragma once

#include "regression/comparison.hpp"

namespace kbench {

// `format` is table, md, csv, json or junit.
std::string render_comparison(const Comparison& comparison, const std::string& format,
                              bool use_color);

}  // namespace kbench
