// Computes tolerances and error statistics for one output of a PyTorch model. The model has run in
// fp64, which gives the expected values, and in its native precision, which gives the errors of a
// correct solution. docs/checking.md derives the formulas.
#include <algorithm>
#include <kbench/model_errors.hpp>
#include <kbench/reference.hpp>

using kbench::Index;

namespace {

// Another order of summation can have an error several times larger or smaller than PyTorch's.
constexpr double kBoundFactor = 8;
// The native error of one element is a single sample, which can be low by chance.
constexpr double kElementFactor = 16;
// For normally distributed errors, this multiple of mean(sqrt(|error|))^2 is 11 standard
// deviations.
constexpr double kOutlierFactor = 16;
// The roundings of a chain of fast intrinsics such as __expf, allowed even if the model is exact.
constexpr double kMinRoundings = 64;

constexpr double kRmsFactor = 6;
constexpr double kBiasFactor = 3;
// The statistics of fewer elements vary too much.
constexpr Index kMinCountForStatistics = 64;

// The sum of the square roots of the nonzero errors, and their count.
struct RootSum {
  double sum = 0, count = 0;

  KBENCH_FN RootSum operator+(const RootSum& other) const {
    return {sum + other.sum, count + other.count};
  }
};

// The sums for a linear regression of the errors on the expected values.
struct RegressionSums {
  double error_squares = 0, products = 0, value_squares = 0;

  KBENCH_FN RegressionSums operator+(const RegressionSums& other) const {
    return {error_squares + other.error_squares, products + other.products,
            value_squares + other.value_squares};
  }
};

KBENCH_FN double zero_if_not_finite(double value) { return std::isfinite(value) ? value : 0; }

// The signed relative errors of `output`. An error that is not finite counts as 0.
struct RelativeErrors {
  kbench::Input output;
  kbench::View expected;
  double mean_magnitude;

  [[nodiscard]] KBENCH_FN double get_scale(Index i) const {
    return fabs(kbench::load(expected, i)) + mean_magnitude;
  }

  KBENCH_FN double operator()(Index i) const {
    return zero_if_not_finite((output[i] - kbench::load(expected, i)) / get_scale(i));
  }
};

// The roundings of a sequential sum of `term_count` terms, and of fast intrinsics.
double count_roundings(double term_count) { return kMinRoundings + 8 * std::sqrt(term_count); }

double find_max_error(RelativeErrors errors) {
  return kbench::reduce(errors.expected.count, 0.0, kbench::Max{},
                        [=] KBENCH_FN(Index i) { return fabs(errors(i)); });
}

// Half of the minimum tolerance of an element.
double get_rms_floor(const kbench::Precision& precision, double term_count) {
  return precision.data_roundoff + count_roundings(term_count) / 2 * precision.math_roundoff +
         precision.extra;
}

kbench::NativeErrors measure_native_errors(kbench::Input native_output, kbench::View expected) {
  const Index count = expected.count;
  const double mean_magnitude =
      kbench::reduce(
          count, 0.0, kbench::Sum{},
          [=] KBENCH_FN(Index i) { return zero_if_not_finite(fabs(kbench::load(expected, i))); }) /
      static_cast<double>(count);
  const RelativeErrors errors{native_output, expected, mean_magnitude};
  // A mean of square roots is insensitive to a few ill-conditioned elements.
  const RootSum roots = kbench::reduce(count, RootSum{}, kbench::Sum{}, [=] KBENCH_FN(Index i) {
    const double error = fabs(errors(i));
    return RootSum{std::sqrt(error), error > 0 ? 1.0 : 0.0};
  });
  const double mean_root = roots.sum / std::max(1.0, roots.count);
  const double bound = std::min(find_max_error(errors), kOutlierFactor * mean_root * mean_root);
  const double square_sum = kbench::reduce(count, 0.0, kbench::Sum{}, [=] KBENCH_FN(Index i) {
    const double error = fmin(fabs(errors(i)), kBoundFactor * bound);
    return error * error;
  });
  return {true, mean_magnitude, bound, std::sqrt(square_sum / static_cast<double>(count))};
}

}  // namespace

// Sets the tolerances of `expected_output`, whose values are already set.
void set_tolerances(kbench::Input native_output, kbench::Output expected_output, double term_count,
                    kbench::NativeErrors* native_errors) {
  const kbench::ExpectedOutput expected = expected_output.tensor.expected;
  const Index count = expected.values.count;
  if (!kbench::is_float(expected_output.tensor.view.type)) {
    kbench::for_each(count, [=] KBENCH_FN(Index i) {
      expected.tolerances[i] =
          kbench::pack_tolerance(native_output[i] - kbench::load(expected.values, i));
    });
    return;
  }
  const bool is_first_sample = !native_errors->is_known;
  if (is_first_sample) *native_errors = measure_native_errors(native_output, expected.values);
  const RelativeErrors errors{native_output, expected.values, native_errors->mean_magnitude};
  const double base_limit = kBoundFactor * native_errors->bound;
  // Only further samples can show that an element is ill-conditioned.
  const double outlier_limit = is_first_sample ? base_limit : kBoundFactor * find_max_error(errors);
  const double min_roundings = count_roundings(term_count);
  const double roundoff = expected_output.tensor.precision.math_roundoff;
  kbench::for_each(count, [=] KBENCH_FN(Index i) {
    const double error = fabs(errors(i));
    const double allowed_error =
        fmax(fmax(base_limit, 2 * error), fmin(kElementFactor * error, outlier_limit));
    expected_output.set(i, kbench::load(expected.values, i), errors.get_scale(i),
                        {2, min_roundings + allowed_error / roundoff});
  });
}

// Sets the tolerances of torch.allclose with `tolerance` as both atol and rtol.
void set_allclose_tolerances(kbench::Output expected_output, double tolerance) {
  const kbench::ExpectedOutput expected = expected_output.tensor.expected;
  kbench::for_each(expected.values.count, [=] KBENCH_FN(Index i) {
    expected.tolerances[i] =
        kbench::pack_tolerance(tolerance * (1 + fabs(kbench::load(expected.values, i))));
  });
}

// Compares the RMS error and the bias of `output` with `native_errors`, and writes `result`.
void measure_errors(kbench::Input output, kbench::Output expected_output, double term_count,
                    const kbench::NativeErrors* native_errors, kbench::OutputErrors* result) {
  const kbench::View expected = expected_output.tensor.expected.values;
  if (expected.count < kMinCountForStatistics || !native_errors->is_known) return;
  const RelativeErrors errors{output, expected, native_errors->mean_magnitude};
  const double rms_floor = get_rms_floor(expected_output.tensor.precision, term_count);
  const double max_error = kBoundFactor * native_errors->bound + 2 * rms_floor;
  const RegressionSums sums =
      kbench::reduce(expected.count, RegressionSums{}, kbench::Sum{}, [=] KBENCH_FN(Index i) {
        const double error = fmax(-max_error, fmin(errors(i), max_error));
        const double value = zero_if_not_finite(kbench::load(expected, i) / errors.get_scale(i));
        return RegressionSums{error * error, error * value, value * value};
      });
  const auto count = static_cast<double>(expected.count);
  result->rms_ratio =
      std::sqrt(sums.error_squares / count) / (kRmsFactor * native_errors->rms + rms_floor);
  if (sums.value_squares == 0) return;
  result->bias_ratio = fabs(sums.products) / std::sqrt(count * sums.value_squares) /
                       (kBiasFactor * native_errors->rms + rms_floor);
  result->slope = 1 + sums.products / sums.value_squares;
}
