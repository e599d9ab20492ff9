#include "timing/limit_probes.hpp"

#include <algorithm>

#include "runtime/native_loader.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

Variant make_probe(const std::string& file) {
  return {file, {.sources = {get_data_directory() / "kernels/limits" / file}, .is_built_in = true}};
}

class ProbeLoader final : public NativeLoader {
 public:
  [[nodiscard]] CallFactory load(const PendingVariant& pending,
                                 const std::vector<Trial>& /*trials*/,
                                 const Strings& /*requested_dtypes*/) const override {
    return std::bind_front(make_probe_call, pending.build.wait().path.string());
  }

 private:
  [[nodiscard]] std::string get_module_dtype(const Case& /*problem_case*/) const override {
    return "";
  }

  static Call make_probe_call(const std::string& module, const Case& problem_case,
                              const Layout& layout) {
    const auto first_output = std::ranges::find_if(
        layout.tensors,
        [](const TensorLayout& tensor_layout) { return tensor_layout.tensor->is_written(); });
    // Each range extends through the guard bands and the tensors that follow its first tensor.
    const auto read_bytes = static_cast<std::size_t>(problem_case.count_bytes(&Tensor::is_read));
    const auto written_bytes =
        static_cast<std::size_t>(problem_case.count_bytes(&Tensor::is_written));
    const auto make_scalar = [](auto value) {
      return Operand{.integer = static_cast<Index>(value)};
    };
    return {module,
            "solve",
            {{layout.tensors[0].offset, read_bytes, true, false},
             {first_output->offset, written_bytes, false, true},
             make_scalar(read_bytes),
             make_scalar(written_bytes),
             make_scalar(problem_case.count_flops())}};
  }
};

}  // namespace

Variant make_memory_probe(bool on_gpu) {
  return make_probe(on_gpu ? "memory.cu" : "host_memory.cpp");
}

std::vector<Variant> list_limit_probes(const std::string& unit, const std::string& architecture) {
  if (unit.empty()) return {make_memory_probe(!architecture.empty())};
  if (architecture.empty()) return {};
  // The fastest tensor instructions of sm_10x and sm_11x are tcgen05, which tensor.cu does not use.
  const int major_version = std::stoi(architecture) / 10;
  if (unit == "tensor" && (major_version == 10 || major_version == 11)) return {};
  return {make_memory_probe(true), make_probe(unit + ".cu")};
}

const VariantLoader& get_probe_loader() {
  static const ProbeLoader loader;
  return loader;
}

bool is_faster_than_limit(double time_us, double limit_us) {
  // A tuned kernel can be slightly faster than the probe.
  constexpr double kAllowedFactor = 1.1;
  constexpr double kAllowedUs = 0.5;
  return limit_us > kAllowedFactor * time_us + kAllowedUs;
}

}  // namespace kbench
