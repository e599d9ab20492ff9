#include "cli/commands.hpp"

#include <algorithm>

#include "cli/console.hpp"
#include "cli/parser.hpp"
#include "configured.hpp"
#include "importers/catalog.hpp"

namespace kbench {
namespace {

struct Subcommand {
  std::string name;
  ExitCode (*execute)(const Strings&);
};

constexpr const char* kHelpText =
    R"(kbench checks whether a GPU kernel is correct, and measures how fast it is.

Usage:
  kbench softmax --n 1e6                           check and time every built-in variant
  kbench softmax --n 1e6 mine.cu                   add your own files
  kbench softmax --n 1e3,1e6,2^26 --dtype f32,f16  sweep over parameter values
  kbench run PROBLEM.json|SUITE.json [FILE...]     your own problem, or a suite
  kbench compare OLD.json NEW.json                 the regression gate; or run with --baseline OLD
  kbench softmax mine.cu --against GIT_REF         compare a file with its version at a commit
  kbench leaderboard REPORT_OR_DIR...              ranked tables, or a web page
  kbench batch MANIFEST_OR_DIR                     evaluate many files on every GPU; resumable
  kbench audit PROBLEM...                          which injected faults does the check detect?
  kbench list [PROBLEM]                            all problems, or the details of PROBLEM
  kbench new PROBLEM FILE | --problem NAME         a starter variant, or a starter problem
  kbench doctor                                    this machine's device, tools and peak throughput
  kbench prebuild                                  compile every built-in now, not on first use
  kbench --version

`kbench COMMAND --help` and `kbench PROBLEM --help` list the flags.

Exit status: 0 all passed; 1 a variant failed or regressed; 2 bad arguments, config or report;
3 this machine lacks a required device, tool or resource.
)";

}  // namespace

ExitCode dispatch_command(const Strings& arguments) {
  const std::vector<Subcommand> commands{{"run", execute_run},
                                         {"compare", execute_compare},
                                         {"leaderboard", execute_leaderboard},
                                         {"list", execute_list},
                                         {"new", execute_new},
                                         {"doctor", execute_doctor},
                                         {"batch", execute_batch},
                                         {"prebuild", execute_prebuild},
                                         {"audit", execute_audit}};
  const std::string first_argument = arguments.empty() ? "--help" : arguments[0];
  if (first_argument == "help" && arguments.size() == 2 && arguments[1] != kCompletionMarker) {
    return dispatch_command({arguments[1], "--help"});
  }
  if (first_argument == "--help" || first_argument == "-h" || first_argument == "help" ||
      first_argument == "--version") {
    if (is_completing(arguments)) throw CompletionResult(get_names(commands));
    print_output(first_argument == "--version" ? fmt::format("kbench {}\n", configured::kVersion)
                                               : kHelpText);
    return ExitCode::ok;
  }
  if (const Subcommand* command = find_by_name(commands, first_argument)) {
    return command->execute({arguments.begin() + 1, arguments.end()});
  }
  Strings known_names = get_names(commands);
  for (const std::string& name : list_built_in_names()) known_names.push_back(name);
  if (first_argument == kCompletionMarker) {
    known_names.insert(known_names.end(), {"--help", "--version"});
    throw CompletionResult(known_names);
  }
  if (!first_argument.starts_with('-') && !is_path_target(first_argument) &&
      !find_config(first_argument) && !std::ranges::contains(known_names, first_argument)) {
    throw UsageError("unknown problem or command '{}'. {}", first_argument,
                     format_suggestion(first_argument, known_names));
  }
  return execute_run(arguments);
}

}  // namespace kbench
