// Stores built modules between runs. An entry is the directory for one set of build commands. It
// lists the files that the last build read, and names each module by the fingerprint of those
// files, so concurrent runs can only add identical modules.
#pragma once

#include <cstdint>
#include <optional>

#include "util/fingerprint.hpp"

namespace kbench {

struct Module {
  fs::path path;              // Empty if the build failed.
  std::string error;          // The compiler's diagnostics, if the build failed.
  Dependencies dependencies;  // The files that the build read, apart from the toolchain's.
};

// The files that a build read. Paths may be relative to kbench's data directory.
struct BuildInputs {
  Paths program_files;
  Paths toolchain_files;
};

// Returns the module in `entry` that was built from the current contents of its inputs, if any.
std::optional<Module> find_module(const fs::path& entry);

// Moves `module_file` into `entry`. If an input was modified at or after `start_time`, the module
// gets a unique name and dependency hash, so that it is used once and never found again.
Module store_module(const fs::path& entry, const fs::path& module_file, const BuildInputs& inputs,
                    fs::file_time_type start_time = fs::file_time_type::max());

// Removes the least recently used modules until the rest of `entries_directory` fits in
// `limit_bytes`.
void trim_cache(const fs::path& entries_directory, std::uintmax_t limit_bytes);

// Removes the entries of `directory` that have not been modified for a week, such as the scratch
// directories of killed runs. Returns `directory`.
fs::path remove_stale_entries(fs::path directory);

}  // namespace kbench
