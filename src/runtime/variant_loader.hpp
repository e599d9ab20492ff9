// Takes a variant from its sources to a callable entry point, in two steps: start_variant() starts
// its build and assigns its worker, and load_variant() waits for the build and checks the
// signature.
#pragma once

#include <functional>
#include <memory>

#include "build/builder.hpp"
#include "runtime/environment.hpp"
#include "runtime/failure.hpp"
#include "runtime/layout.hpp"
#include "runtime/worker_pool.hpp"

namespace kbench {

struct LoaderContext {
  const DeviceSelection& device;
  const RunOptions& options;
  Builder& builder;
  WorkerPool& workers;
};

class VariantLoader;

// A variant whose build has started, or that is skipped.
struct PendingVariant {
  Variant variant;
  const VariantLoader* loader = nullptr;
  Strings source_texts;  // The contents of its sources when the build started.
  Build build;
  std::shared_ptr<Worker> worker;  // Null if it is skipped.
  std::optional<Failure> skip_reason;

  [[nodiscard]] bool is_building() const { return worker && !build.is_done(); }
  // The error of a build that has finished and failed.
  [[nodiscard]] std::optional<Failure> get_compile_failure() const;
  [[nodiscard]] bool runs_on_gpu() const;
};

// Makes the call of an entry point for a case whose tensors have the given layout.
using CallFactory = std::function<Call(const Case&, const Layout&)>;

struct LoadedVariant {
  std::shared_ptr<Executor> executor;
  CallFactory make_call;
};

// The steps that depend on a variant's kind. There is one subclass for each kind.
class VariantLoader {
 public:
  virtual ~VariantLoader() = default;

  [[nodiscard]] virtual bool requires_gpu(const Variant& variant) const = 0;
  // Starts a build that only shows compile errors, for a variant that has no GPU to run on.
  [[nodiscard]] virtual Build start_compile_check(const Variant& /*variant*/,
                                                  const Case& /*problem_case*/,
                                                  const LoaderContext& /*context*/) const {
    return {};
  }
  // Returns the build and the worker. Throws Failure if the variant is skipped.
  [[nodiscard]] virtual std::pair<Build, std::shared_ptr<Worker>> start(
      const Variant& variant, const Case& problem_case, const LoaderContext& context) const = 0;
  // Finds the entry point of a variant that is built. Throws Failure if it cannot run `trials`.
  [[nodiscard]] virtual CallFactory load(const PendingVariant& pending,
                                         const std::vector<Trial>& trials,
                                         const Strings& requested_dtypes) const = 0;
};

// The loader for the kind of `variant`, which is decided by its first source file.
const VariantLoader& select_loader(const Variant& variant);

PendingVariant start_variant(const VariantLoader& loader, const Variant& variant,
                             const Case& problem_case, const LoaderContext& context);

// `requested_dtypes` are the dtypes of all cases of the job. Throws Failure.
LoadedVariant load_variant(const PendingVariant& pending, const std::vector<Trial>& trials,
                           const Strings& requested_dtypes);

}  // namespace kbench
