// The subcommands. Each execute_* function takes the arguments that follow the subcommand's name.
#pragma once

#include "util/error.hpp"
#include "util/text.hpp"

namespace kbench {

// Executes the subcommand that the first argument names, or `run` if that argument is a problem.
ExitCode dispatch_command(const Strings& arguments);

ExitCode execute_run(const Strings& arguments);
ExitCode execute_batch(const Strings& arguments);
ExitCode execute_compare(const Strings& arguments);
ExitCode execute_leaderboard(const Strings& arguments);
ExitCode execute_list(const Strings& arguments);
ExitCode execute_new(const Strings& arguments);
ExitCode execute_audit(const Strings& arguments);
ExitCode execute_doctor(const Strings& arguments);
ExitCode execute_prebuild(const Strings& arguments);

// Prints completions for completion.bash. `arguments` are the command line up to the cursor, and
// the suffix of its last token that the shell will replace.
ExitCode execute_complete(const Strings& arguments);

}  // namespace kbench
