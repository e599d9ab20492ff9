#include "runtime/worker_pool.hpp"

#include <boost/range/algorithm_ext/push_back.hpp>

#include "build/toolchain.hpp"
#include "runtime/failure.hpp"
#include "util/error.hpp"
#include "util/paths.hpp"

namespace kbench {

WorkerPool::WorkerPool(DeviceInfo device, const RunOptions& options, fs::path scratch_directory,
                       Paths hidden_paths)
    : device_(std::move(device)),
      timeout_s_(options.timeout_s),
      python_name_(options.python),
      variables_(options.variables),
      scratch_directory_(std::move(scratch_directory)),
      hidden_paths_(std::move(hidden_paths)) {}

WorkerSpec WorkerPool::make_spec(const BuildSpec& build_spec, bool on_device) {
  const int ordinal = on_device ? device_.ordinal : -1;
  WorkerSpec spec{
      ordinal, {build_spec.library_directories, hidden_paths_, {}, ordinal >= 0}, timeout_s_};
  spec.policy.scratch_directory = scratch_directory_ / fmt::format("worker-{}", ++spec_count_);
  spec.policy.readable_paths.push_back(get_library_directory());
  boost::push_back(spec.policy.readable_paths, list_toolchain_directories());
  return spec;
}

WorkerSpec WorkerPool::make_python_spec(const BuildSpec& build_spec, bool on_device,
                                        PythonRole role) {
  if (!interpreter_) interpreter_ = find_interpreter(python_name_);
  const std::string unavailable_reason = interpreter_->get_unavailable_reason(device_.is_gpu());
  if (!unavailable_reason.empty())
    throw Failure(Verdict::skipped, "no-library", unavailable_reason);
  WorkerSpec spec = make_spec(build_spec, on_device);
  spec.python = {*interpreter_, configure_python_host(*interpreter_, build_spec,
                                                      device_.architecture, role, spec.policy)};
  return spec;
}

std::shared_ptr<Worker> WorkerPool::get_worker(const std::string& key,
                                               const std::function<WorkerSpec()>& create_spec) {
  std::shared_ptr<Worker> worker = workers_[key].lock();
  if (!worker) workers_[key] = worker = std::make_shared<Worker>(create_spec());
  return worker;
}

std::shared_ptr<Worker> WorkerPool::get_variant_worker(
    const Variant& variant, const std::function<WorkerSpec()>& create_spec) {
  const BuildSpec& build_spec = variant.build_spec;
  const std::string key =
      build_spec.is_built_in
          ? fmt::format("built-in {}", build_spec.needs_gpu())
          : fmt::format("{} {}", variant.get_label(), build_spec.sources[0].string());
  return get_worker(key, [&] {
    WorkerSpec spec = create_spec();
    for (const auto& [name, value] : variables_) spec.policy.variables[name] = value;
    return spec;
  });
}

}  // namespace kbench
