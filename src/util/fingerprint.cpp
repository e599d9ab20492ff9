#include "util/fingerprint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "util/hash.hpp"

namespace kbench {
namespace {

constexpr std::uintmax_t kMaxHashedBytes = 8 << 20;
constexpr const char* kAbsentHash = "absent";

}  // namespace

std::string hash_file_metadata(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size_bytes = fs::file_size(path, error);
  if (error) return kAbsentHash;
  return fmt::format("{:x}-{:x}", size_bytes,
                     fs::last_write_time(path, error).time_since_epoch().count());
}

std::string hash_file(const fs::path& path) {
  std::error_code error;
  const bool is_small = fs::file_size(path, error) <= kMaxHashedBytes;
  return is_small ? hash_text(read_file(path)) : hash_file_metadata(path);
}

Dependencies hash_files(const Paths& paths) {
  Dependencies dependencies;
  std::set<std::string> visited;
  for (const fs::path& path : paths) {
    if (visited.insert(path).second) dependencies.push_back({path, hash_file(path)});
  }
  return dependencies;
}

bool is_any_modified_since(const Paths& paths, fs::file_time_type start_time) {
  return std::ranges::any_of(paths, [&](const fs::path& path) {
    std::error_code error;
    const auto time = fs::last_write_time(path, error);
    // A time in the future comes from another machine's clock, not from an edit.
    return !error && time >= start_time && time <= fs::file_time_type::clock::now();
  });
}

std::string compute_fingerprint(std::string settings, const Dependencies& dependencies) {
  for (const Dependency& dependency : dependencies) settings += "\n" + dependency.hash;
  return hash_text(settings);
}

}  // namespace kbench
