// Lists the files that a compilation may read, and those that it did read.
#pragma once

#include "problem/problem.hpp"

namespace kbench {

// Returns whether `path` has the extension of a C, C++ or CUDA source file or header.
bool is_code_file(const fs::path& path);

// Returns `sources` and, transitively, the files that their quoted #include lines name, in the
// order of inclusion.
Paths list_included_files(const Paths& sources);

// Returns the included files of `sources` that are not code, such as a table in a .txt file.
Paths list_included_data_files(const Paths& sources);

// Returns the included files of `sources`, and the headers in the same directories, which a
// computed #include may name.
Paths list_local_files(const Paths& sources);

// Returns the local files of `build_spec` and the contents of its include and library directories.
// A source's whole directory is not readable, because it may contain reports and credentials.
Paths list_build_readable_paths(const BuildSpec& build_spec);

// Returns the directories that $CPATH, $CPLUS_INCLUDE_PATH and $LIBRARY_PATH name.
Paths get_compiler_search_directories();

// Returns every header below the include directories of `build_spec`, sorted.
Paths list_searchable_headers(const BuildSpec& build_spec);

// Returns a superset of the files that a build of `build_spec` reads, for builds that write no
// dependency file.
Paths list_possible_inputs(const BuildSpec& build_spec);

// Returns the absolute paths in `rule`, a make rule such as `-MD` writes.
Paths parse_dependencies(const std::string& rule);

}  // namespace kbench
