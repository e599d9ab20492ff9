// The wrapper files and compiler commands that build a module.
#pragma once

#include "problem/problem.hpp"

namespace kbench {

struct BuildRequest {
  BuildSpec build_spec;
  Strings exports;
  std::string dtype;      // Empty for a reference, which supports every dtype.
  Strings architectures;  // Compute capabilities such as "90". Empty for the CPU.
  bool warnings_are_errors = false;
};

// The commands run in an empty directory that holds `files`. They leave module.so there, and in
// each *.d file a make rule that lists the files that they read.
struct BuildSteps {
  std::map<std::string, std::string> files;
  std::vector<Strings> commands;
  Paths toolchain_directories;
};

// Throws MachineError if a compiler is missing.
BuildSteps plan_build(const BuildRequest& request);

// Returns the directory of the installation that contains the module of a built-in `request` for
// `architecture`, if it was prebuilt. Its name does not depend on where kbench is installed.
fs::path get_prebuilt_directory(const BuildRequest& request, const std::string& architecture);

}  // namespace kbench
