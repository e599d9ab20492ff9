// The sandbox policy: the files, devices and environment variables that a confined program can
// access.
#pragma once

#include <map>

#include "util/files.hpp"
#include "util/text.hpp"

namespace kbench {

using Variables = std::map<std::string, std::string>;

struct Policy {
  Paths readable_paths;        // Readable in addition to the system directories.
  Paths hidden_paths;          // Unreadable even below a system directory.
  fs::path scratch_directory;  // The program's working directory and $HOME.
  bool allows_gpu = false;
  bool allows_nvidia_tools = false;  // Allows ptrace and local sockets, which NVIDIA's tools use.
  Paths writable_paths;              // Writable in addition to `scratch_directory`.
  Paths listable_directories;  // The program can list these directories, but not read their files.
  Variables variables;         // Added to the environment, overriding inherited variables.
  // Denies only reading `hidden_paths`. This mode is for the user's --build command.
  bool only_hides_files = false;
};

// Returns the kbench-sandbox command line that runs `argv` under `policy`.
Strings make_sandbox_command(const Policy& policy, const Strings& argv);
// Parses the `arguments` of that command line into the policy and the command to execute.
std::pair<Policy, Strings> parse_sandbox_arguments(const Strings& arguments);

// Returns the NAME=VALUE environment of a confined program. It inherits only variables that
// configure compilers, drivers and libraries, so that it gets no credentials.
Strings make_sandbox_environment(const Policy& policy);

// Returns this process's environment variables whose NAME=VALUE starts with one of `prefixes`.
Variables get_inherited_variables(const Strings& prefixes = {""});

// Returns the inherited variables that can change a confined program's output or speed.
Variables get_behavior_variables();

// Returns the kernel's Landlock ABI version, or 0 if Landlock is unavailable.
int get_landlock_version();
// Describes the restrictions that this kernel enforces, for `kbench doctor` and reports.
std::string describe_containment();

}  // namespace kbench
