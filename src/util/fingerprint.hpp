// A fingerprint identifies a program: it is a hash of the program's settings and of every file that
// was read to make it. The build cache, batch resumption and leaderboards all compare fingerprints.
#pragma once

#include <map>

#include "util/files.hpp"

namespace kbench {

// An input file of a program, with its hash at the time of the build.
struct Dependency {
  fs::path path;
  std::string hash;
};

using Dependencies = std::vector<Dependency>;

// Returns a hash of the size and modification time of `path`, for files that change only by being
// replaced.
std::string hash_file_metadata(const fs::path& path);

// Returns a hash of the contents of `path`, or of its metadata if it is larger than 8 MiB. A path
// that is not a regular file has the hash "absent".
std::string hash_file(const fs::path& path);

// Returns the hash_file() of each of `paths`, in order and without repeated paths.
Dependencies hash_files(const Paths& paths);

// Memoizes hash_file() for each path, for programs that share files.
class FileHashCache {
 public:
  const std::string& get_hash(const fs::path& path) {
    std::string& hash = hashes_[path];
    return hash.empty() ? hash = hash_file(path) : hash;
  }

 private:
  std::map<std::string, std::string> hashes_;
};

// Returns whether any of `paths` was modified at or after `start_time`, in which case its current
// contents may differ from those that were read.
bool is_any_modified_since(const Paths& paths, fs::file_time_type start_time);

// The result depends on the order and contents of `dependencies`, not on their paths, so a copy of
// a program in another directory has the same fingerprint.
std::string compute_fingerprint(std::string settings, const Dependencies& dependencies);

}  // namespace kbench
