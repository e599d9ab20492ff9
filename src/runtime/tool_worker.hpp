#pragma once

#include <memory>

#include "runtime/worker_process.hpp"

namespace kbench {

// Starts a worker like that of `spec` under the NVIDIA tool `command`. Its scratch directory, where
// the tool writes its output, has `tool_name` as a suffix.
std::shared_ptr<Worker> start_tool_worker(WorkerSpec spec, const std::string& tool_name,
                                          Strings command);

}  // namespace kbench
