// The inputs of one module's build, parsed from a command line or a config.
#pragma once

#include <map>

#include "util/files.hpp"
#include "util/text.hpp"

namespace kbench {

// The sources and options of one module. The first source defines or declares the entry point.
struct BuildSpec {
  Paths sources;
  Paths include_directories;
  Paths library_directories;
  Strings libraries;
  Strings flags;
  Strings defines;           // Each has the form NAME=VALUE.
  bool is_built_in = false;  // A built-in module is trusted and may be prebuilt.

  // For each canonical path above, the absolute path that the user gave, with its symlinks.
  std::map<fs::path, fs::path> unresolved_paths;
  bool has_cuda_code = false;  // A source contains CUDA code, whatever its extension.

  [[nodiscard]] bool needs_gpu() const;
  [[nodiscard]] fs::path get_unresolved_path(const fs::path& path) const;
};

// Returns the canonical path of `name`, which is relative to `directory` unless it is absolute.
// Throws UsageError if it does not exist.
fs::path resolve_existing_path(const fs::path& directory, const std::string& name);

bool is_python_file(const fs::path& path);

// Whether `path` has the extension of a C++, CUDA or Python source file.
bool has_source_extension(const fs::path& path);
// Throws UsageError unless has_source_extension(path).
void require_source_extension(const fs::path& path);

// Adds the source file `name`, which is relative to `directory`.
void add_source(BuildSpec& build_spec, const fs::path& directory, const std::string& name);

// Adds compiler `flags`, whose paths are relative to `directory`. Include directories, library
// directories and libraries are stored in separate fields, because the sandbox must allow them.
void add_flags(BuildSpec& build_spec, const Strings& flags, const fs::path& directory);

}  // namespace kbench
