// The API for reference files. A reference file defines `reference`, whose parameters are those of
// the problem's first entry point, with Input and Output instead of pointers.
#pragma once

#include "elements.hpp"
#include "parallel.hpp"

namespace kbench {
inline namespace KBENCH_TARGET {

// The number of rounding errors, each relative to the element's scale, that a correct variant may
// accumulate.
struct Roundings {
  double data = 2;   // Roundings to the problem's dtype.
  double math = 16;  // Roundings to the accumulator type: f32, or f64 in an f64 problem.
};

// A sum, with the statistics that bound its error in any order of summation. Each addition rounds a
// partial sum, which stays within a few times the terms' Euclidean norm or the sum itself, and
// those errors accumulate as a random walk. Adding a zero is exact, so sparse inputs give a tight
// bound.
struct Terms {
  double sum = 0, squares = 0, nonzeros = 0;

  KBENCH_FN static Terms of(double term) { return {term, term * term, term == 0 ? 0.0 : 1.0}; }
  KBENCH_FN Terms operator+(const Terms& other) const {
    return {sum + other.sum, squares + other.squares, nonzeros + other.nonzeros};
  }

  [[nodiscard]] KBENCH_FN double scale() const { return std::sqrt(squares) + std::fabs(sum) / 4; }
  [[nodiscard]] KBENCH_FN Roundings roundings() const { return {4, 8 + 8 * std::sqrt(nonzeros)}; }
};

// Inputs are read as doubles, so one build serves every dtype.
struct Input {
  ReferenceTensor tensor;

  KBENCH_FN double operator[](Index i) const { return load(tensor.view, i); }
  // Reads any integer type exactly. A u64 is reinterpreted as signed.
  [[nodiscard]] KBENCH_FN std::int64_t get_integer(Index i) const {
    if (is_wide_integer(tensor.view.type))
      return static_cast<const std::int64_t*>(tensor.view.data)[i];
    return static_cast<std::int64_t>((*this)[i]);
  }
};

// Reading an in-out tensor gives its value before the call.
struct Output : Input {
  // `scale` is the magnitude that rounding errors are relative to: for a sum, that of its terms.
  KBENCH_FN void set(Index i, double value, double scale, Roundings roundings = {}) const {
    const Precision& precision = tensor.precision;
    double tolerance = 0;
    if (!precision.exact && is_float(tensor.view.type)) {
      const double relative_tolerance = roundings.data * precision.data_roundoff +
                                        roundings.math * precision.math_roundoff + precision.extra;
      // Fast GPU intrinsics such as __expf flush f32 subnormals to zero.
      const double flush_to_zero_error = tensor.view.type == Type::f64 ? 0 : 0x1p-126;
      tolerance = std::fabs(scale) * relative_tolerance + ulp(precision.rounded_to, value) +
                  flush_to_zero_error;
    }
    store(tensor.expected.values, i, value);
    tensor.expected.tolerances[i] = pack_tolerance(tolerance);
  }

  KBENCH_FN void set(Index i, double value) const { set(i, value, value); }

  // Writes any integer type exactly, unlike set(), which takes a double. For a u64, `value` is
  // reinterpreted as unsigned.
  KBENCH_FN void set_integer(Index i, std::int64_t value) const {
    if (!is_wide_integer(tensor.view.type)) return set(i, static_cast<double>(value));
    static_cast<std::int64_t*>(tensor.expected.values.data)[i] = value;
    tensor.expected.tolerances[i] = 0;
  }

  KBENCH_FN void set(Index i, const Terms& terms) const {
    set(i, terms.sum, terms.scale(), terms.roundings());
  }
};

}  // namespace KBENCH_TARGET
}  // namespace kbench
