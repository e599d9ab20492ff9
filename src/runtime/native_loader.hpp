#pragma once

#include "runtime/variant_loader.hpp"

namespace kbench {

// Loads a CUDA or C++ variant, which is compiled to a module that kbench-worker opens.
class NativeLoader : public VariantLoader {
 public:
  [[nodiscard]] bool requires_gpu(const Variant& variant) const override {
    return variant.build_spec.needs_gpu();
  }
  [[nodiscard]] Build start_compile_check(const Variant& variant, const Case& problem_case,
                                          const LoaderContext& context) const override;
  [[nodiscard]] std::pair<Build, std::shared_ptr<Worker>> start(
      const Variant& variant, const Case& problem_case,
      const LoaderContext& context) const override;
  [[nodiscard]] CallFactory load(const PendingVariant& pending, const std::vector<Trial>& trials,
                                 const Strings& requested_dtypes) const override;

 private:
  // The dtype that KBENCH_T stands for in the module, or "" to leave it undefined.
  [[nodiscard]] virtual std::string get_module_dtype(const Case& problem_case) const {
    return problem_case.get_dtype().name;
  }
};

}  // namespace kbench
