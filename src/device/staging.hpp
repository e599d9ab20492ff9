// Plain data that describes how one tensor is generated, staged and verified.
#pragma once

#include <cstdint>
#include <kbench/types.hpp>

namespace kbench {

// The size of the guard band on each side of every tensor.
inline constexpr Index kGuardBytes = 8192;

// A Distribution resolved for one tensor. Each element depends only on `seed` and its index.
struct RandomFillParams {
  enum class Kind { normal, uniform, integers };
  Kind kind = Kind::normal;
  double offset = 0,
         scale = 0;  // The mean and standard deviation, or the start and length of a range.
  double octaves = 0, row_octaves = 0;
  Index row_length = 1;
  double nonzero_fraction = 1;
  double spike_value = 0, spike_fraction = 0;
  Index spike_index = -1;
  std::uint64_t seed = 0;
};

// A tensor that is passed to a worker, with its initial and expected contents.
struct StagedTensor {
  View tensor;
  const void* initial;      // Null for an output, which is filled with `poison_bits`.
  ExpectedOutput expected;  // Null for an input, which must not be modified.
  std::uint64_t guard_bits, poison_bits;
};

// Counts the elements with one kind of mismatch. Indices in the guard bands are negative, or at
// least the element count.
struct MismatchCounter {
  Index count = 0;
  Index first_index = INT64_MAX;
};

struct ComparisonStats {
  // Elements in `unwritten` and `non_finite` are also counted in `wrong`.
  MismatchCounter guard_writes, modified_inputs, wrong, unwritten, non_finite;
  Index worst_index = 0;
  double worst_error_ratio = 0;  // The error at `worst_index` divided by its tolerance.
  double max_abs_diff = 0, max_rel_diff = 0;
  // The range of actual / expected over the wrong elements.
  double min_ratio = 1e300, max_ratio = -1e300;

  [[nodiscard]] bool is_ok() const {
    return guard_writes.count + modified_inputs.count + wrong.count == 0;
  }
};

}  // namespace kbench
