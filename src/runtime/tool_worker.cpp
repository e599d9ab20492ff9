#include "runtime/tool_worker.hpp"

namespace kbench {

std::shared_ptr<Worker> start_tool_worker(WorkerSpec spec, const std::string& tool_name,
                                          Strings command) {
  constexpr double kToolTimeoutS = 300;
  spec.policy.scratch_directory += "-" + tool_name;
  fs::remove_all(spec.policy.scratch_directory);
  spec.policy.allows_nvidia_tools = true;
  spec.policy.readable_paths.push_back(fs::canonical(command[0]).parent_path().parent_path());
  spec.timeout_s = kToolTimeoutS;
  spec.tool_command = std::move(command);
  auto worker = std::make_shared<Worker>(std::move(spec));
  worker->start();
  return worker;
}

}  // namespace kbench
