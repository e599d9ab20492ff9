#include "runtime/native_loader.hpp"

#include "build/toolchain.hpp"
#include "runtime/build_requests.hpp"
#include "runtime/signature.hpp"
#include "util/error.hpp"

namespace kbench {
namespace {

// The architecture that a CUDA file is compiled for when there is no GPU to run it.
constexpr const char* kArchitectureWithoutGpu = "90";

Failure make_signature_failure(const std::string& mismatch,
                               const std::string& expected_declaration) {
  return {Verdict::build_error, "signature",
          fmt::format("{}. Expected:\n{}", mismatch, expected_declaration)};
}

void check_signature(const Variant& variant, const std::vector<Trial>& trials,
                     const EntryPoint& entry, const Signature& signature,
                     const Strings& requested_dtypes) {
  const Case& timed_case = trials[0].problem_case;
  if (const auto mismatch = find_type_mismatch(timed_case, entry, signature)) {
    for (const std::string& dtype : requested_dtypes) {
      if (find_type_mismatch(timed_case.with_overrides({{"dtype", dtype}}), entry, signature))
        continue;
      throw Failure(Verdict::skipped, "dtype",
                    fmt::format("its signature takes {} only; KBENCH_T takes any dtype", dtype));
    }
    throw make_signature_failure(*mismatch, format_declaration(timed_case, entry));
  }
  for (const Trial& trial : trials) {
    if (const auto overflow = find_value_overflow(trial.problem_case, entry, signature)) {
      // The user cannot fix the size limit of a library baseline.
      throw Failure(variant.build_spec.is_built_in ? Verdict::skipped : Verdict::build_error,
                    "size-overflow", *overflow);
    }
  }
}

}  // namespace

Build NativeLoader::start_compile_check(const Variant& variant, const Case& problem_case,
                                        const LoaderContext& context) const {
  if (!find_nvcc_host_compiler()) return {};
  return context.builder.start(make_variant_request(*problem_case.problem, variant.build_spec,
                                                    get_module_dtype(problem_case),
                                                    {kArchitectureWithoutGpu}));
}

std::pair<Build, std::shared_ptr<Worker>> NativeLoader::start(const Variant& variant,
                                                              const Case& problem_case,
                                                              const LoaderContext& context) const {
  const BuildSpec& build_spec = variant.build_spec;
  if (const Strings missing_libraries = list_missing_libraries(build_spec);
      build_spec.is_built_in && !missing_libraries.empty()) {
    throw Failure(Verdict::skipped, "no-library", join(missing_libraries) + " is not installed");
  }
  const Build build = context.builder.start(
      make_variant_request(*problem_case.problem, build_spec, get_module_dtype(problem_case),
                           context.device.device->get_info().get_architectures()));
  const auto worker = context.workers.get_variant_worker(
      variant, [&] { return context.workers.make_spec(build_spec, build_spec.needs_gpu()); });
  worker->grant_read_access(build.directory);
  return {build, worker};
}

CallFactory NativeLoader::load(const PendingVariant& pending, const std::vector<Trial>& trials,
                               const Strings& requested_dtypes) const {
  const Case& timed_case = trials[0].problem_case;
  const Problem& problem = *timed_case.problem;
  const std::string module = pending.build.wait().path;
  for (const EntryPoint& entry : problem.entry_points) {
    const auto signature = pending.worker->get_signature(module, entry.name);
    if (!signature) continue;
    check_signature(pending.variant, trials, entry, *signature, requested_dtypes);
    const auto setup_signature = pending.worker->get_signature(module, kSetupName);
    if (setup_signature && !setup_signature->empty()) {
      check_signature(pending.variant, trials, make_setup_entry(problem, entry), *setup_signature,
                      {});
    }
    return [module, entry](const Case& problem_case, const Layout& layout) {
      return Call{module, entry.name, make_operands(entry, problem_case, layout)};
    };
  }
  throw make_signature_failure("it defines no " + join(get_names(problem.entry_points), " or "),
                               format_declaration(timed_case, problem.entry_points[0]));
}

}  // namespace kbench
