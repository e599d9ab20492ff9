// Identifies a variant across runs. A file's generated name, such as "k-2", cannot do that, because
// it depends on the other files of its run.
#pragma once

#include "result/report.hpp"

namespace kbench {

// Returns the name of a variant that a config lists. For a file, returns its path and any swept
// macros, as in "alpha/k.cu[BLOCK=128]".
std::string get_variant_path(const Result& result);

}  // namespace kbench
