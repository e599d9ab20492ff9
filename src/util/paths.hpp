// Locates kbench's files. The build tree has the layout of an installation, so installed files are
// found relative to the executable.
#pragma once

#include <array>

#include "util/files.hpp"

namespace kbench {

// Returns the directory that contains configs/ and kernels/.
fs::path get_data_directory();
// Returns the directory that contains the helper executables and the prebuilt modules.
fs::path get_library_directory();
// Returns $KBENCH_CACHE, or else kbench/ in the user's cache directory, and creates it if needed.
fs::path get_cache_directory();

// Returns the value of the environment variable `name`, or "" if it is unset.
std::string get_environment_variable(const char* name);
// The variables that add to a compiler's search paths.
inline constexpr std::array kCompilerSearchVariables{"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"};
// Returns the existing directories in a colon-separated variable such as PATH, as absolute paths.
Paths get_search_path(const char* variable_name);

}  // namespace kbench
