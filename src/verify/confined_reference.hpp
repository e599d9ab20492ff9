// A reference that a user supplied. It runs in a dedicated worker, on memory that no variant's
// worker maps. A PyTorch model generates its inputs; a C++ reference receives them from the judge.
#pragma once

#include <set>
#include <span>

#include "runtime/layout.hpp"
#include "runtime/worker_process.hpp"

namespace kbench {

// The reference crashed, raised an exception or did not return.
struct ReferenceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Its functions throw ReferenceError, or MachineError if the reference ran out of memory.
class ConfinedReference {
 public:
  enum class Buffer {
    input,
    native_output,  // The output of a model in its native precision.
    values,
    tolerances,
    candidate,  // A variant's output, for a model with a discontinuous operation.
  };

  // `layout` must be large enough for the tensors of every trial.
  ConfinedReference(Device& device, Worker& worker, const Layout& layout, const Problem& problem);

  // Returns null if the tensor at `index` of the layout needs no such buffer.
  [[nodiscard]] std::shared_ptr<std::byte> get_buffer(std::size_t index, Buffer buffer) const;

  // Calls the `reference` of `module`. The tensors among `arguments` point into the buffers.
  void run_module(const std::string& module, const Trial& trial,
                  std::span<const Argument> arguments);

  // Generates the inputs and the expected outputs. If the model fails on the input family of
  // `trial`, the problem's first family is used instead.
  void run_model(const Trial& trial, std::uint64_t seed);
  // Runs the model again on inputs that are changed by the relative amount `jitter`, and keeps the
  // worst value of each element of its native-precision outputs.
  void sample_model_errors(const Trial& trial, double jitter);
  // Replaces the expected values by the valid ones that are nearest to the candidates.
  void resolve_ties(const Trial& trial);

 private:
  enum class ModelStep { compute, sample_errors, resolve_ties };

  void call(const Call& call, const Trial& trial);
  void call_model(ModelStep step, const Trial& trial, double factor = 0, Index seed = 0,
                  Index family_index = 0);

  Device& device_;
  Worker& worker_;
  std::size_t tensor_count_;
  std::vector<Operand> buffers_;  // Indexed by Buffer, and then by tensor.
  SharedMemory memory_;
  std::set<const InputFamily*> rejected_families_;
};

}  // namespace kbench
