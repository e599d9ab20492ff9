// The options that apply to all cases of a run.
#pragma once

#include <cstdint>

#include "problem/variants.hpp"
#include "result/report.hpp"
#include "sandbox/policy.hpp"

namespace kbench {

struct RunOptions {
  std::string device = "auto";          // Or "cpu", "cuda", "cuda:N". A Session is opened on it.
  std::vector<std::uint64_t> seeds{0};  // Each case is evaluated once for each seed.
  double timeout_s = 10;
  std::string timer = "events";
  bool compiles_without_gpu = false;  // Compile named CUDA files that cannot run, to show errors.
  bool compiles_during_gpu_timing = false;  // Only timing on the CPU waits for running compilers.
  Settings settings;
  FileOptions files;
  Labels meta;
  Labels variables;            // From --env, for the variants' environment.
  fs::path profile_directory;  // Empty unless --profile was given.
  Paths report_paths;          // Variants and their builds must not read these.
  std::string python;          // The interpreter, or empty for python3 on PATH.

  // `variables`, and the inherited variables that can change a variant's output or speed.
  [[nodiscard]] Labels get_recorded_variables() const {
    Labels recorded = variables;
    recorded.merge(get_behavior_variables());
    return recorded;
  }
};

}  // namespace kbench
