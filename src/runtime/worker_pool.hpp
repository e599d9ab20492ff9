#pragma once

#include <functional>
#include <map>
#include <memory>

#include "python/host.hpp"
#include "runtime/options.hpp"
#include "runtime/worker_process.hpp"

namespace kbench {

// Creates the workers of one evaluation. A worker lives as long as a case refers to it.
class WorkerPool {
 public:
  // Workers run below `scratch_directory`, and cannot read `hidden_paths`.
  WorkerPool(DeviceInfo device, const RunOptions& options, fs::path scratch_directory,
             Paths hidden_paths);

  // The specification of a worker for `build_spec`, on the judge's device or else on the CPU.
  WorkerSpec make_spec(const BuildSpec& build_spec, bool on_device);
  // Like make_spec(), with Python as the host. Throws Failure if PyTorch does not support the
  // device.
  WorkerSpec make_python_spec(const BuildSpec& build_spec, bool on_device, PythonRole role);

  // Returns the live worker that has `key`, or a new one from `create_spec`.
  std::shared_ptr<Worker> get_worker(const std::string& key,
                                     const std::function<WorkerSpec()>& create_spec);
  // The worker for a user's `variant`, which no other variant shares. It gets the --env variables.
  // Built-in variants share one worker on each device, because contexts are created serially.
  std::shared_ptr<Worker> get_variant_worker(const Variant& variant,
                                             const std::function<WorkerSpec()>& create_spec);

 private:
  DeviceInfo device_;
  double timeout_s_;
  std::string python_name_;
  Labels variables_;
  fs::path scratch_directory_;
  Paths hidden_paths_;
  std::optional<Interpreter> interpreter_;
  int spec_count_ = 0;
  std::map<std::string, std::weak_ptr<Worker>> workers_;
};

}  // namespace kbench
