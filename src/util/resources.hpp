// The CPUs and the host memory that this process may use.
#pragma once

#include <cstddef>

#include "util/files.hpp"

namespace kbench {

// Returns the number of CPUs in this process's affinity mask.
int get_affinity_cpu_count();

// Returns the smaller of the CPU affinity mask's size and the cgroup's CPU quota, and at least 1.
// `root` is the directory that contains proc/ and sys/.
int get_cpu_count(const fs::path& root = "/");

// Returns the smallest of the machine's available memory, the unused part of each enclosing
// cgroup's limit, and the process's address space and data limits.
std::size_t get_free_host_bytes(const fs::path& root = "/");

}  // namespace kbench
