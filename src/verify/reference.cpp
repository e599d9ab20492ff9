#include "verify/reference.hpp"

#include <algorithm>

#include "python/sources.hpp"
#include "runtime/build_requests.hpp"
#include "runtime/signature.hpp"
#include "util/error.hpp"
#include "worker/module.hpp"

namespace kbench {
namespace {

void check_reference_signature(const Case& timed_case, const std::optional<Signature>& signature) {
  const Problem& problem = *timed_case.problem;
  const Strings& argument_names = problem.entry_points[0].arguments;
  const auto matches_parameter = [&](const std::string& name, Parameter parameter) {
    const bool is_tensor = find_by_name(problem.tensors, name) != nullptr;
    return !parameter.pointer && is_tensor == (parameter.type == Type::other) &&
           (is_tensor ||
            is_float(parameter.type) == std::holds_alternative<double>(timed_case.values.at(name)));
  };
  if (signature && std::ranges::equal(argument_names, *signature, matches_parameter)) return;
  throw UsageError("{} must define:\n{}", problem.reference.sources[0].string(),
                   format_reference_declaration(timed_case));
}

PendingReference start_model_reference(const Problem& problem, const LoaderContext& context) {
  try {
    WorkerSpec spec =
        context.workers.make_python_spec(problem.reference, true, PythonRole::reference);
    spec.timeout_s = kBuildTimeoutS;
    const Strings architectures = context.device.device->get_info().get_architectures();
    return {context.builder.start(make_tolerance_request(architectures)),
            std::make_shared<Worker>(spec), hash_files(list_python_files(problem.reference))};
  } catch (const Failure& failure) {
    throw MachineError("{}: {}", problem.target, failure.reason);
  }
}

}  // namespace

PendingReference start_reference(const Problem& problem, const LoaderContext& context) {
  if (is_model(problem)) return start_model_reference(problem, context);
  const Build build = context.builder.start(
      make_reference_request(problem, context.device.device->get_info().get_architectures()));
  if (problem.reference.is_built_in) return {build};
  return {build, context.workers.get_worker(build.directory, [&] {
            WorkerSpec spec = context.workers.make_spec(problem.reference, true);
            spec.timeout_s = kBuildTimeoutS;
            spec.policy.readable_paths.push_back(build.directory);
            return spec;
          })};
}

Dependencies get_reference_dependencies(const PendingReference& pending, const Problem& problem) {
  return is_model(problem) ? pending.model_files : pending.build.wait().dependencies;
}

Reference load_reference(const PendingReference& pending, const Case& timed_case) {
  const Problem& problem = *timed_case.problem;
  const std::string file = problem.reference.sources[0];
  const Module& module = pending.build.wait();
  if (module.path.empty()) throw UsageError("{} does not compile:\n{}", file, module.error);
  Reference reference{module.path, {}, pending.worker.get()};
  if (is_model(problem)) return reference;
  if (problem.reference.is_built_in) {
    reference.built_in_entry = find_entry(module.path.c_str(), kReferenceName);
    return reference;
  }
  try {
    check_reference_signature(timed_case,
                              reference.worker->get_signature(module.path, kReferenceName));
  } catch (const Failure& failure) {
    throw ReferenceError(fmt::format("the reference {} failed to load: {}", file, failure.reason));
  }
  return reference;
}

}  // namespace kbench
