#include "util/resources.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <optional>

#include "util/text.hpp"

namespace kbench {
namespace {

// Returns the directories of this process's cgroup and of its ancestors, in the v2 hierarchy and in
// the v1 hierarchy of `controller`. A limit on any of them applies to the process.
Paths list_cgroup_directories(const fs::path& root, const std::string& controller) {
  Paths directories;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const Strings fields = split(line, ":");
    if (fields.size() < 3) continue;
    if (!fields[1].empty() && !std::ranges::contains(split(fields[1], ","), controller)) continue;
    directories.push_back(root / "sys/fs/cgroup" / fields[1]);
    for (const fs::path& name : fs::path(fields[2]).relative_path()) {
      directories.push_back(directories.back() / name);
    }
  }
  return directories;
}

// Returns the number at `index` in `file`, or std::nullopt if the file is absent or contains "max"
// or -1 (no limit).
std::optional<double> read_number(const fs::path& file, int index = 0) {
  std::ifstream stream(file);
  double value = -1;
  while (index-- >= 0) stream >> value;
  return stream && value >= 0 ? std::optional(value) : std::nullopt;
}

// The page cache counts towards a cgroup's usage, but Linux evicts it on demand.
double read_page_cache_bytes(const fs::path& directory, const std::string& key_prefix) {
  std::ifstream statistics(directory / "memory.stat");
  double total_bytes = 0;
  std::string key;
  for (double bytes = 0; statistics >> key >> bytes;) {
    if (key == key_prefix + "active_file" || key == key_prefix + "inactive_file") {
      total_bytes += bytes;
    }
  }
  return total_bytes;
}

}  // namespace

int get_affinity_cpu_count() {
  cpu_set_t affinity{};
  sched_getaffinity(0, sizeof affinity, &affinity);
  return CPU_COUNT(&affinity);
}

int get_cpu_count(const fs::path& root) {
  double cpu_count = get_affinity_cpu_count();
  const auto apply_quota = [&](std::optional<double> quota_us, std::optional<double> period_us) {
    if (quota_us && period_us) cpu_count = std::min(cpu_count, std::ceil(*quota_us / *period_us));
  };
  for (const fs::path& directory : list_cgroup_directories(root, "cpu")) {
    apply_quota(read_number(directory / "cpu.max"), read_number(directory / "cpu.max", 1));
    apply_quota(read_number(directory / "cpu.cfs_quota_us"),
                read_number(directory / "cpu.cfs_period_us"));
  }
  return std::max(1, static_cast<int>(cpu_count));
}

std::size_t get_free_host_bytes(const fs::path& root) {
  double free_bytes = 1024 * std::stod(read_proc_field(root / "proc/meminfo", "MemAvailable"));
  for (const fs::path& directory : list_cgroup_directories(root, "memory")) {
    for (const auto& [limit_file, usage_file, key_prefix] :
         {std::tuple{"memory.max", "memory.current", ""},
          {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}}) {
      const std::optional<double> limit_bytes = read_number(directory / limit_file);
      if (!limit_bytes) continue;
      const double used_bytes = read_number(directory / usage_file).value_or(0) -
                                read_page_cache_bytes(directory, key_prefix);
      free_bytes = std::min(free_bytes, *limit_bytes - std::max(0.0, used_bytes));
    }
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    free_bytes = std::min(free_bytes, static_cast<double>(limit.rlim_cur));
  }
  return static_cast<std::size_t>(std::max(0.0, free_bytes));
}

}  // namespace kbench
