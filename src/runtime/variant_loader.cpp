#include "runtime/variant_loader.hpp"

#include <algorithm>

#include "python/sources.hpp"
#include "runtime/native_loader.hpp"
#include "runtime/python_loader.hpp"
#include "util/task.hpp"

namespace kbench {

std::optional<Failure> PendingVariant::get_compile_failure() const {
  if (!build.module_future.valid() || !build.is_done() || !build.wait().path.empty()) return {};
  return Failure(Verdict::build_error, "compile", build.wait().error);
}

bool PendingVariant::runs_on_gpu() const {
  return worker ? worker->is_on_gpu() : loader->requires_gpu(variant);
}

const VariantLoader& select_loader(const Variant& variant) {
  static const NativeLoader native_loader;
  static const PythonLoader python_loader;
  if (needs_python(variant.build_spec)) return python_loader;
  return native_loader;
}

PendingVariant start_variant(const VariantLoader& loader, const Variant& variant,
                             const Case& problem_case, const LoaderContext& context) {
  PendingVariant pending{variant, &loader};
  for (const fs::path& source : variant.build_spec.sources) {
    pending.source_texts.push_back(read_file(source));
  }
  try {
    if (!context.device.device->get_info().is_gpu() && loader.requires_gpu(variant)) {
      if (context.options.compiles_without_gpu && variant.is_named_file) {
        pending.build = loader.start_compile_check(variant, problem_case, context);
      }
      throw Failure(Verdict::skipped, "no-gpu", context.device.no_gpu_reason);
    }
    if (!variant.dtypes.empty() &&
        !std::ranges::contains(variant.dtypes, problem_case.get_dtype().name)) {
      throw Failure(Verdict::skipped, "dtype", "it takes " + join(variant.dtypes) + " only");
    }
    std::tie(pending.build, pending.worker) = loader.start(variant, problem_case, context);
  } catch (const Failure& failure) {
    pending.skip_reason = failure;
  }
  return pending;
}

LoadedVariant load_variant(const PendingVariant& pending, const std::vector<Trial>& trials,
                           const Strings& requested_dtypes) {
  std::ignore = pending.build.wait();
  if (const auto failure = pending.get_compile_failure()) throw Failure(*failure);
  return {pending.worker, pending.loader->load(pending, trials, requested_dtypes)};
}

}  // namespace kbench
