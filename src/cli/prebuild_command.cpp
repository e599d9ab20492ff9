// `kbench prebuild`: compiles every built-in module into the installation.
#include <algorithm>

#include "build/builder.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/parser.hpp"
#include "engine/built_in_modules.hpp"
#include "importers/catalog.hpp"
#include "problem/expression.hpp"
#include "runtime/environment.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

// If `list` is empty, returns the architecture of this machine's GPU, if it has one.
Strings parse_architectures(const std::string& list) {
  if (list == "none") return {};
  if (list.empty()) return select_device("auto").device->get_info().get_architectures();
  Strings architectures;
  for (const std::string& text : split(list, ",")) {
    if (evaluate_expression(text) < 80)
      throw UsageError("'{}' is not 80 or above, such as 90", text);
    architectures.push_back(std::to_string(evaluate_expression(text)));
  }
  return architectures;
}

}  // namespace

ExitCode execute_prebuild(const Strings& arguments) {
  Parser parser(
      "prebuild [OPTIONS]",
      "Compiles every built-in module into this installation, so that no run waits for one.",
      "  kbench prebuild\n  kbench prebuild --gpus 80,90");
  std::string architecture_list;
  bool warnings_are_errors = false;
  parser.add_option("--gpus", "LIST", architecture_list,
                    "compute capabilities, or none; default: this machine's");
  parser.add_flag("--werror", warnings_are_errors, "treat the compilers' warnings as errors");
  if (!parser.parse(arguments).empty()) throw UsageError("prebuild takes no arguments");
  const Strings architectures =
      with_error_context("--gpus", [&] { return parse_architectures(architecture_list); });

  std::vector<Problem> problems;
  for (const std::string& name : list_problem_names())
    problems.push_back(*load_jobs(name)[0].problem);
  std::vector<BuildRequest> requests = list_built_in_requests(problems, architectures);
  for (BuildRequest& request : requests) request.warnings_are_errors = warnings_are_errors;
  fs::create_directories(get_library_directory() / "modules");
  prebuild_modules(requests);
  print_output(fmt::format("{} modules are prebuilt\n", requests.size()));
  return ExitCode::ok;
}

}  // namespace kbench
