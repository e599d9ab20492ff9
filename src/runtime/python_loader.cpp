#include "runtime/python_loader.hpp"

#include "python/sources.hpp"
#include "util/task.hpp"

namespace kbench {

bool PythonLoader::requires_gpu(const Variant& variant) const {
  return variant.build_spec.needs_gpu() || contains_gpu_code(variant.build_spec);
}

std::pair<Build, std::shared_ptr<Worker>> PythonLoader::start(const Variant& variant,
                                                              const Case& problem_case,
                                                              const LoaderContext& context) const {
  const BuildSpec& build_spec = variant.build_spec;
  const auto worker = context.workers.get_variant_worker(variant, [&] {
    WorkerSpec spec = context.workers.make_python_spec(
        build_spec, build_spec.needs_gpu() || is_python_file(build_spec.sources[0]),
        variant.uses_torch_compile ? PythonRole::compiled_variant : PythonRole::variant);
    spec.first_call = make_python_setup_call(variant, problem_case);
    return spec;
  });
  if (is_model(*problem_case.problem)) {
    for (const fs::path& file : list_python_readable_paths(problem_case.problem->reference)) {
      worker->grant_read_access(file);
    }
  }
  return {
      Build::from_module({build_spec.sources[0], "", hash_files(list_python_inputs(build_spec))}),
      worker};
}

CallFactory PythonLoader::load(const PendingVariant& pending, const std::vector<Trial>& trials,
                               const Strings& /*requested_dtypes*/) const {
  emit_progress(pending.variant.get_label() + ": loading");
  try {
    pending.worker->prepare(make_python_setup_call(pending.variant, trials[0].problem_case));
  } catch (Failure& failure) {
    if (failure.cause == "exception") failure.verdict = Verdict::build_error;
    throw;
  }
  // The adapter finds the entry point itself, and always takes the arguments of the first one.
  return [variant = pending.variant](const Case& problem_case, const Layout& layout) {
    const EntryPoint& entry = problem_case.problem->entry_points[0];
    return Call{variant.build_spec.sources[0], entry.name,
                make_operands(entry, problem_case, layout),
                make_python_context(variant, problem_case)};
  };
}

}  // namespace kbench
