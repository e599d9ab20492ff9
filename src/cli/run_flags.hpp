// Reads the arguments of `kbench run` into jobs and options.
#pragma once

#include "cli/parser.hpp"
#include "runtime/options.hpp"

namespace kbench {

struct RunArguments {
  std::string target;
  std::vector<Job> jobs;
  RunOptions options;
  bool profile = false;
  bool with_torch = false;
};

void add_python_flag(Parser& parser, std::string& python);
void add_device_flag(Parser& parser, std::string& device);

enum class Positionals { problem_and_files, problems };

// Adds the flags of `run` to `parser`, plus one per parameter of each named problem, and parses.
RunArguments parse_run_arguments(Parser& parser, const Strings& arguments,
                                 Positionals positionals = Positionals::problem_and_files);

// Parses the flags of `run` for a command that names no problem. Returns the positional arguments,
// and stores the values of --variant in `built_in_names`.
Strings parse_run_flags(Parser& parser, const Strings& arguments, RunArguments& run_arguments,
                        Strings& built_in_names);

}  // namespace kbench
