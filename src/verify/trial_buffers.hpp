// The buffers of a case. The generated inputs and the expected outputs are private to the judge. A
// copy of the inputs, and the output tensors, are in memory that is shared with the workers.
#pragma once

#include <cstdint>

#include "device/device.hpp"
#include "verify/confined_reference.hpp"
#include "verify/model_check.hpp"

namespace kbench {

// The values that the guard bands and the outputs contain before a launch.
struct FillPatterns {
  Fill guards = Fill::nan;
  Fill outputs = Fill::nan;
};

struct OutputCheck {
  // The statistics of `failed_tensor`, except that the maximum differences cover all tensors.
  ComparisonStats stats;
  // The first tensor that failed, or null. The pointer is valid until the next load().
  const TensorLayout* failed_tensor = nullptr;
  long double actual = 0, expected = 0, tolerance = 0;  // The values at `stats.worst_index`.
  // It is set if each element is within its tolerance, but the bias or the RMS error is too large.
  std::optional<std::string> aggregate_error;

  [[nodiscard]] bool is_ok() const { return failed_tensor == nullptr; }
};

// The memory that TrialBuffers allocates on the judge's device, and the part of it that is shared.
struct MemoryFootprint {
  double device_bytes, shared_bytes;
};
MemoryFootprint compute_footprint(const Trial& trial);

// The code that computes the expected outputs.
struct Reference {
  std::string module;        // For a PyTorch model, the module that computes its tolerances.
  Entry built_in_entry{};    // The function of a built-in reference, which runs in the judge.
  Worker* worker = nullptr;  // Runs a reference that a user supplied.
};

class TrialBuffers {
 public:
  // Allocates buffers that are large enough for any iteration of any of `trials`.
  TrialBuffers(Device& device, Reference reference, const std::vector<Trial>& trials,
               std::uint64_t seed, double extra_tolerance);

  // Generates the inputs and computes the expected outputs, unless `trial` is loaded already.
  void load(const Trial& trial);
  [[nodiscard]] const Trial& get_trial() const { return trial_; }
  [[nodiscard]] const Layout& get_layout() const { return layout_; }
  // Computes the expected outputs with the tolerances of `dtype`.
  void compute_expected(const Dtype& dtype);

  // Refills the inputs, poisons the outputs and the guard bands, and returns the memory for a
  // worker to map. That is device memory, or a copy in host memory if `on_host` is set.
  const SharedMemory& stage(FillPatterns fill_patterns, bool on_host);
  // Copies the host copy back to the device after a launch that was staged `on_host`.
  void copy_from_host(bool on_host);
  // Compares all tensors and guard bands with their expected contents. Before a model's output
  // fails, it is also compared with the other valid outputs, and with refined tolerances.
  OutputCheck check_outputs();
  // Whether the outputs match the expected outputs. Inputs and guard bands are ignored.
  bool outputs_match();
  // Like outputs_match(), but in-out tensors are ignored too.
  bool returned_outputs_match();

  [[nodiscard]] View get_initial(const TensorLayout& tensor_layout) const;
  [[nodiscard]] View get_shared(const TensorLayout& tensor_layout) const;
  [[nodiscard]] View get_expected(const TensorLayout& tensor_layout) const;
  // Returns up to `count` elements of `view`, starting at `first_index`.
  [[nodiscard]] std::vector<double> download(View view, Index first_index, Index count) const;
  [[nodiscard]] Device& get_device() const { return device_; }

 private:
  struct PrivateBuffers {
    std::shared_ptr<std::byte> initial, values, tolerances;
  };

  [[nodiscard]] std::size_t get_index(const TensorLayout& tensor_layout) const;
  [[nodiscard]] StagedTensor get_staged_tensor(const TensorLayout& tensor_layout) const;
  [[nodiscard]] long double read_element(View view, Index index) const;
  void read_worst_element(OutputCheck& check);
  void generate_trial_data();
  [[nodiscard]] ReferenceTensor make_reference_tensor(const TensorLayout& tensor_layout) const;
  [[nodiscard]] View get_model_buffer(const TensorLayout& tensor_layout,
                                      ConfinedReference::Buffer buffer) const;
  OutputCheck check_tensor(const TensorLayout& tensor_layout);
  bool matches_expected(const TensorLayout& tensor_layout);
  OutputCheck check_tensors();
  OutputCheck check_with_ties();

  Device& device_;
  Reference reference_;
  std::optional<ConfinedReference> confined_reference_;
  std::optional<ModelCheck> model_check_;
  bool has_refined_tolerances_ = false;
  Dtype expected_dtype_{};
  std::uint64_t seed_;
  double extra_tolerance_;
  SharedMemory shared_memory_, host_copy_;
  std::vector<PrivateBuffers> private_buffers_;
  Trial trial_;
  Layout layout_;
  FillPatterns fill_patterns_;
};

}  // namespace kbench
