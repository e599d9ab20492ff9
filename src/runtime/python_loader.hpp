#pragma once

#include "runtime/variant_loader.hpp"

namespace kbench {

// Loads a Python file or a PyTorch extension, which the adapter imports or builds in its worker.
class PythonLoader final : public VariantLoader {
 public:
  [[nodiscard]] bool requires_gpu(const Variant& variant) const override;
  [[nodiscard]] std::pair<Build, std::shared_ptr<Worker>> start(
      const Variant& variant, const Case& problem_case,
      const LoaderContext& context) const override;
  [[nodiscard]] CallFactory load(const PendingVariant& pending, const std::vector<Trial>& trials,
                                 const Strings& requested_dtypes) const override;
};

}  // namespace kbench
