// The tensor operations of Device, written once and compiled for both the CPU and the GPU.
#pragma once

#include <cstdint>
#include <kbench/elements.hpp>
#include <kbench/parallel.hpp>

#include "device/device.hpp"
#include "device/random.hpp"

namespace kbench {
inline namespace KBENCH_TARGET {

// Calls `visit` with a zero of the unsigned type that is as wide as `type`.
template <class Visit>
auto dispatch_by_element_size(Type type, Visit visit) {
  if (get_size_bytes(type) == 1) return visit(std::uint8_t{});
  if (get_size_bytes(type) == 2) return visit(std::uint16_t{});
  if (get_size_bytes(type) == 4) return visit(std::uint32_t{});
  return visit(std::uint64_t{});
}

struct MergeComparisonStats {
  KBENCH_FN static double get_max(double a, double b) { return a > b ? a : b; }

  KBENCH_FN static void merge_counter(MismatchCounter& total, const MismatchCounter& part) {
    total.count += part.count;
    total.first_index = part.first_index < total.first_index ? part.first_index : total.first_index;
  }

  KBENCH_FN ComparisonStats operator()(ComparisonStats a, const ComparisonStats& b) const {
    a.max_abs_diff = get_max(a.max_abs_diff, b.max_abs_diff);
    a.max_rel_diff = get_max(a.max_rel_diff, b.max_rel_diff);
    if (b.guard_writes.count + b.modified_inputs.count + b.wrong.count == 0) return a;
    merge_counter(a.guard_writes, b.guard_writes);
    merge_counter(a.modified_inputs, b.modified_inputs);
    merge_counter(a.wrong, b.wrong);
    merge_counter(a.unwritten, b.unwritten);
    merge_counter(a.non_finite, b.non_finite);
    if (b.worst_error_ratio > a.worst_error_ratio ||
        (b.worst_error_ratio == a.worst_error_ratio && b.worst_index < a.worst_index)) {
      a.worst_index = b.worst_index;
      a.worst_error_ratio = b.worst_error_ratio;
    }
    a.min_ratio = -get_max(-a.min_ratio, -b.min_ratio);
    a.max_ratio = get_max(a.max_ratio, b.max_ratio);
    return a;
  }
};

// Compares element `i` with its expected value. Each condition is written so that a NaN fails it,
// unless a NaN is expected.
KBENCH_FN inline ComparisonStats compare_element(const StagedTensor& staged, Index i,
                                                 bool is_poison) {
  const Type type = staged.tensor.type;
  const double actual = load(staged.tensor, i);
  const double expected = load(staged.expected.values, i);
  const double tolerance = unpack_tolerance(staged.expected.tolerances[i]);
  double difference = fabs(actual - expected);
  if (is_wide_integer(type) && difference == 0) {
    // The integers may differ in low bits that the conversion to double lost.
    difference =
        fabs(static_cast<double>(static_cast<const std::int64_t*>(staged.tensor.data)[i] -
                                 static_cast<const std::int64_t*>(staged.expected.values.data)[i]));
  }
  ComparisonStats stats;
  if (difference <= tolerance) {
    stats.max_abs_diff = difference;
    stats.max_rel_diff = difference / MergeComparisonStats::get_max(
                                          fabs(expected), get_float_format(type).smallest_normal);
    return stats;
  }
  const bool is_expected_overflow = std::isinf(actual) && actual * expected > 0 &&
                                    fabs(expected) + tolerance > get_float_format(type).largest;
  if (is_expected_overflow || (std::isnan(expected) && std::isnan(actual) && !is_poison))
    return stats;
  stats.wrong = {1, i};
  stats.worst_index = i;
  stats.worst_error_ratio = std::isnan(difference) ? HUGE_VAL : difference / tolerance;
  if (is_poison) {
    stats.unwritten = {1, i};
  } else if (!std::isfinite(actual)) {
    stats.non_finite = {1, i};
  } else if (std::isfinite(expected)) {
    stats.max_abs_diff = difference;
    stats.min_ratio = stats.max_ratio = actual / expected;
  }
  return stats;
}

// A tensor with its guard bands. `Word` is an unsigned type of the element's size. The functors
// below take indices that start at the first guard band, and the methods take indices that start at
// the tensor.
template <class Word>
struct GuardedTensor {
  static constexpr Index kGuardElements = kGuardBytes / static_cast<Index>(sizeof(Word));
  StagedTensor staged;

  [[nodiscard]] Index get_padded_count() const { return staged.tensor.count + 2 * kGuardElements; }
  [[nodiscard]] KBENCH_FN bool is_guard(Index i) const { return i < 0 || i >= staged.tensor.count; }
  [[nodiscard]] KBENCH_FN Word& get_word(Index i) const {
    return static_cast<Word*>(staged.tensor.data)[i];
  }
  [[nodiscard]] KBENCH_FN Word get_initial_word(Index i) const {
    if (is_guard(i)) return static_cast<Word>(staged.guard_bits);
    return staged.initial == nullptr ? static_cast<Word>(staged.poison_bits)
                                     : static_cast<const Word*>(staged.initial)[i];
  }
};

template <class Word>
struct StageElement : GuardedTensor<Word> {
  KBENCH_FN void operator()(Index i) const {
    i -= this->kGuardElements;
    this->get_word(i) = this->get_initial_word(i);
  }
};

template <class Word>
struct VerifyElement : GuardedTensor<Word> {
  KBENCH_FN ComparisonStats operator()(Index i) const {
    i -= this->kGuardElements;
    const bool is_unmodified = this->get_word(i) == this->get_initial_word(i);
    if (!this->is_guard(i) && this->staged.expected.values.data != nullptr) {
      return compare_element(this->staged, i, is_unmodified && this->staged.initial == nullptr);
    }
    ComparisonStats stats;
    if (!is_unmodified && this->is_guard(i)) stats.guard_writes = {1, i};
    if (!is_unmodified && !this->is_guard(i)) stats.modified_inputs = {1, i};
    return stats;
  }
};

class DeviceWithTensorOps : public Device {
 public:
  void fill_random(View tensor, const RandomFillParams& params) override {
    for_each(tensor.count, [=] KBENCH_FN(Index i) {
      store(tensor, i, generate_element(params, tensor.type, i));
    });
  }

  void convert(View destination, View source, double factor) override {
    for_each(destination.count,
             [=] KBENCH_FN(Index i) { store(destination, i, factor * load(source, i)); });
  }

  void stage_tensor(const StagedTensor& staged) override {
    dispatch_by_element_size(staged.tensor.type, [&](auto word) {
      const StageElement<decltype(word)> element{{staged}};
      for_each(element.get_padded_count(), element);
    });
  }

  ComparisonStats verify_tensor(const StagedTensor& staged) override {
    return dispatch_by_element_size(staged.tensor.type, [&](auto word) {
      const VerifyElement<decltype(word)> element{{staged}};
      return reduce(element.get_padded_count(), ComparisonStats{}, MergeComparisonStats{}, element);
    });
  }
};

}  // namespace KBENCH_TARGET
}  // namespace kbench
