#include "sandbox/git.hpp"

#include <boost/range/algorithm_ext/push_back.hpp>

#include "util/error.hpp"

namespace kbench {

std::expected<ProcessResult, std::string> run_git(const fs::path& directory,
                                                  const Strings& arguments, double timeout_s,
                                                  const fs::path& index_file) {
  Command command{{"git", "-C", directory, "-c", "core.splitIndex=false", "-c",
                   "core.sparseCheckout=false", "-c", "core.warnAmbiguousRefs=false"}};
  boost::push_back(command.argv, arguments);
  // A git hook runs with these variables set to relative paths, which -C would invalidate.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) {
    command.environment_overrides[name] = std::nullopt;
  }
  if (!index_file.empty()) command.environment_overrides["GIT_INDEX_FILE"] = index_file.string();
  try {
    ProcessResult result = run_process(command, timeout_s);
    if (result.output.ends_with('\n')) result.output.pop_back();
    return result;
  } catch (const MachineError& error) {
    return std::unexpected(error.what());
  }
}

}  // namespace kbench
