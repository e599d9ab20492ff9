// Reads a batch's directory or manifest, one entry at a time.
#pragma once

#include <functional>

#include "result/report.hpp"

namespace kbench {

// The meta key whose value is MODEL for a file at PROBLEM/MODEL/a.cu.
inline constexpr const char* kSubdirectoryMetaKey = "subfolder";

struct ManifestEntry {
  std::string problem;  // A name, or a config's path.
  Labels params;
  fs::path directory;
  fs::path file;  // Relative to `directory`, unless the manifest gives an absolute path.
  Labels meta;
};

// Calls `visit` for each entry of `input_path`, a directory or a manifest. A UsageError from
// `visit` is prefixed with the entry's file name, or with the manifest's name and line number.
void for_each_manifest_entry(const fs::path& input_path,
                             const std::function<void(const ManifestEntry&)>& visit);

}  // namespace kbench
