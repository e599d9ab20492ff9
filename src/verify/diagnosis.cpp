#include "verify/diagnosis.hpp"

#include <fmt/format.h>

#include <cmath>

#include "stats/norms.hpp"
#include "verify/ignored_parameter.hpp"

namespace kbench {
namespace {

// Wrong outputs have a common factor if the range of actual / expected is less than this fraction
// of that ratio's distance from 1.
constexpr double kMaxCommonFactorSpread = 0.1;
constexpr int kRetryCount = 3;
// Underflow affects every small output, so more than one output in this many is wrong.
constexpr Index kMaxOutputsPerUnderflow = 1000;
// Errors that are this many times smaller than the roundoff of a dtype are not attributed to it.
constexpr double kRoundoffMarginFactor = 64;

// An output whose error is less than this many tolerances can match an earlier expected output by
// chance, as a mean over part of the data does.
constexpr double kMinStaleErrorRatio = 100;
// Scaling the inputs by this changes every rounding, but barely changes the error of a formula.
constexpr double kPerturbationScale = 0.9863;
// Errors that change by less than this fraction of their norm under that scaling are systematic.
constexpr double kMaxSystematicChange = 0.3;
constexpr Index kSampledErrorCount = 4096;

Failure make_wrong_failure(const std::string& cause, const std::string& reason) {
  return {Verdict::wrong, cause, reason};
}

// Returns, for example, "output[3, 17]".
std::string format_element_name(const Case& problem_case, const Tensor& tensor, Index flat_index) {
  std::vector<Index> indices = problem_case.get_shape(tensor);
  for (std::size_t i = indices.size(); i-- > 0;) {
    const Index extent = std::exchange(indices[i], flat_index % indices[i]);
    flat_index /= extent;
  }
  return fmt::format("{}[{}]", tensor.name, fmt::join(indices, ", "));
}

// Describes the observed mismatch, without attributing a root cause.
Failure describe_mismatch(const Case& problem_case, const OutputCheck& check) {
  const ComparisonStats& stats = check.stats;
  const TensorLayout& tensor_layout = *check.failed_tensor;
  const auto format_element = [&](Index flat_index) {
    return format_element_name(problem_case, *tensor_layout.tensor, flat_index);
  };
  if (check.aggregate_error) {
    return make_wrong_failure("mismatch",
                              fmt::format("{} is wrong as a whole: {}", tensor_layout.tensor->name,
                                          *check.aggregate_error));
  }
  if (stats.guard_writes.count > 0) {
    return make_wrong_failure(
        "out-of-bounds",
        fmt::format(
            "{} written outside {}, which has {} elements; the first is at [{}]",
            stats.guard_writes.count == 1 ? "1 element"
                                          : fmt::format("{} elements", stats.guard_writes.count),
            tensor_layout.tensor->name, tensor_layout.count, stats.guard_writes.first_index));
  }
  const auto format_count = [&](const MismatchCounter& counter) {
    return fmt::format("{} of {}", counter.count, tensor_layout.count);
  };
  if (stats.modified_inputs.count > 0) {
    return make_wrong_failure(
        "input-changed",
        fmt::format("{} inputs changed, first at {}", format_count(stats.modified_inputs),
                    format_element(stats.modified_inputs.first_index)));
  }
  if (stats.unwritten.count > 0) {
    return make_wrong_failure(
        "unwritten",
        fmt::format("{} outputs never written, first at {}", format_count(stats.unwritten),
                    format_element(stats.unwritten.first_index)));
  }
  std::string worst_description =
      fmt::format("{0} is {1:.{3}g}, expected {2:.{3}g}", format_element(stats.worst_index),
                  check.actual, check.expected, is_float(tensor_layout.type) ? 9 : 20);
  if (stats.non_finite.count > 0) {
    return make_wrong_failure("non-finite",
                              fmt::format("{} outputs are NaN or infinite; {}",
                                          format_count(stats.non_finite), worst_description));
  }
  if (std::isfinite(check.tolerance))
    worst_description += fmt::format(" ± {:.2g}", check.tolerance);
  return make_wrong_failure("mismatch", fmt::format("{} outputs wrong; at worst, {}",
                                                    format_count(stats.wrong), worst_description));
}

class Diagnosis {
 public:
  Diagnosis(TrialBuffers& buffers, VariantLauncher& launcher, FillPatterns fill_patterns,
            const LaunchOptions& options, const LaunchResult& result)
      : buffers_(buffers),
        launcher_(launcher),
        trial_(buffers.get_trial()),
        fill_patterns_(fill_patterns),
        options_(options),
        stats_(result.check.stats),
        element_count_(result.check.failed_tensor->count),
        tensor_index_(result.check.failed_tensor - buffers.get_layout().tensors.data()),
        mismatch_(describe_mismatch(trial_.problem_case, result.check)) {}

  Failure find_cause() {
    if (stats_.guard_writes.count + stats_.modified_inputs.count > 0) return mismatch_;
    // These steps read the outputs of the failed launch, so they precede any relaunch.
    if (is_left_unchanged())
      return make_failure("input-not-updated", "it must be updated in place, but was not modified");
    if (is_stale())
      return make_failure("stale", "it gave the expected output for the inputs of an earlier call");
    const std::optional<std::string> precision_loss = describe_precision_loss();
    const std::vector<double> errors = sample_errors();

    if (passes_any_launch(kRetryCount, fill_patterns_, options_)) {
      return make_failure(
          "inconsistent",
          "the same inputs passed on another launch: look for a race, an uninitialized "
          "read or state kept between calls (--sanitize can find the first two)");
    }
    if (const auto failure = find_memory_dependence()) return *failure;
    if (mismatch_.cause != "mismatch") return mismatch_;
    if (const auto name =
            find_ignored_parameter(buffers_, launcher_, tensor_index_, get_first_sampled_index())) {
      return make_failure("ignores-parameter",
                          fmt::format("its output does not change when {} does", *name));
    }
    const double factor = (stats_.min_ratio + stats_.max_ratio) / 2;
    if (2 * stats_.wrong.count > element_count_ && element_count_ > 1 &&
        stats_.min_ratio <= stats_.max_ratio &&
        stats_.max_ratio - stats_.min_ratio < kMaxCommonFactorSpread * std::fabs(factor - 1)) {
      return make_failure("scaled", fmt::format("each is {:.6g} times the right value", factor));
    }
    if (!precision_loss) return mismatch_;
    if (!are_systematic(errors)) return make_failure("precision", *precision_loss);
    return make_failure("mismatch",
                        "the errors are small but systematic, unlike those of rounding: look "
                        "for an approximate formula or a missing small term");
  }

 private:
  [[nodiscard]] Failure make_failure(const std::string& cause,
                                     const std::string& explanation) const {
    return make_wrong_failure(cause, mismatch_.reason + "; " + explanation);
  }

  bool is_stale() {
    const std::optional<Trial>& previous_trial = launcher_.get_last_passed_trial();
    if (!previous_trial || stats_.worst_error_ratio < kMinStaleErrorRatio ||
        previous_trial->problem_case.values != trial_.problem_case.values ||
        previous_trial->alignment != trial_.alignment) {
      return false;
    }
    buffers_.load(*previous_trial);
    const bool matches_previous = buffers_.outputs_match();
    buffers_.load(trial_);
    return matches_previous;
  }

  bool matches_with_dtype(const Dtype& dtype) {
    buffers_.compute_expected(dtype);
    const bool matches = buffers_.outputs_match();
    buffers_.compute_expected(trial_.problem_case.get_dtype());
    return matches;
  }

  // Returns an explanation if the outputs are within the tolerance of a narrower dtype.
  std::optional<std::string> describe_precision_loss() {
    const Dtype& case_dtype = trial_.problem_case.get_dtype();
    if (mismatch_.cause != "mismatch" || trial_.family->is_exact) return std::nullopt;
    for (const auto& [name, description] :
         {std::pair("f32", "f32"), {"tf32", "TF32 or f16"}, {"f16", "f16"}, {"bf16", "bf16"}}) {
      const Dtype narrower_dtype = get_dtype_by_name(name);
      // f16 differs from TF32 only by underflow, whose tolerance also accepts an isolated zero.
      if (narrower_dtype.storage_type == Type::f16 &&
          stats_.wrong.count * kMaxOutputsPerUnderflow < element_count_)
        continue;
      if (narrower_dtype.roundoff <= case_dtype.roundoff || !matches_with_dtype(narrower_dtype))
        continue;
      if (const Dtype intermediate_dtype{case_dtype.name, case_dtype.storage_type,
                                         narrower_dtype.roundoff / kRoundoffMarginFactor};
          intermediate_dtype.roundoff > case_dtype.roundoff &&
          matches_with_dtype(intermediate_dtype)) {
        return fmt::format(
            "the errors are small, far below those of {}: look for a cancellation or a missing "
            "small term, or, in your own problem, a reference that allows too few roundings",
            description);
      }
      return fmt::format("the precision is too low for {}: errors of this size are those of {}",
                         case_dtype.name, description);
    }
    return std::nullopt;
  }

  [[nodiscard]] Index get_first_sampled_index() const {
    return std::max<Index>(0, stats_.worst_index - kSampledErrorCount / 2);
  }

  // Whether the wrong tensor is an in-out one that still has its initial values.
  bool is_left_unchanged() {
    const TensorLayout& output = buffers_.get_layout().tensors[tensor_index_];
    const auto download = [&](View view) {
      return buffers_.download(view, get_first_sampled_index(), kSampledErrorCount);
    };
    return output.tensor->is_read() &&
           download(buffers_.get_shared(output)) == download(buffers_.get_initial(output));
  }

  // Returns the errors of the last launch in a range around the worst element.
  std::vector<double> sample_errors() {
    const TensorLayout& output = buffers_.get_layout().tensors[tensor_index_];
    const Index first_index = get_first_sampled_index();
    std::vector<double> errors =
        buffers_.download(buffers_.get_shared(output), first_index, kSampledErrorCount);
    std::ranges::transform(
        errors, buffers_.download(buffers_.get_expected(output), first_index, kSampledErrorCount),
        errors.begin(), std::minus());
    return errors;
  }

  bool are_systematic(const std::vector<double>& errors) {
    Trial perturbed_trial = trial_;
    perturbed_trial.input_scale = kPerturbationScale;
    buffers_.load(perturbed_trial);
    launcher_.launch(buffers_, fill_patterns_, options_);

    const std::vector<double> new_errors = sample_errors();
    buffers_.load(trial_);
    return compute_distance(errors, new_errors) < kMaxSystematicChange * compute_norm(errors);
  }

  bool passes_launch(FillPatterns fill_patterns, const LaunchOptions& options) {
    return launcher_.launch(buffers_, fill_patterns, options).check.is_ok();
  }

  bool passes_any_launch(int launch_count, FillPatterns fill_patterns,
                         const LaunchOptions& options) {
    while (launch_count-- > 0) {
      if (passes_launch(fill_patterns, options)) return true;
    }
    return false;
  }

  std::optional<Failure> find_memory_dependence() {
    if (passes_launch({fill_patterns_.guards, Fill::zero}, options_)) {
      // A variant also passes this way if it skips the outputs whose expected value is zero.
      const bool is_unwritten = mismatch_.cause == "unwritten" &&
                                fill_patterns_.outputs == Fill::nan &&
                                stats_.unwritten.count < element_count_;
      return make_failure(is_unwritten ? "unwritten" : "needs-zeroed-output",
                          "it is right only if the output starts at zero");
    }
    LaunchOptions zeroed_options = options_;
    zeroed_options.scratch_fill = ScratchFill::zeros;
    if (passes_launch(fill_patterns_, zeroed_options)) {
      return make_failure(
          "needs-zeroed-scratch",
          "it is right only if the memory that it allocates, or shared memory, starts at zero");
    }
    for (const Fill guards : {Fill::zero, Fill::negative_huge, Fill::huge}) {
      if (guards == fill_patterns_.guards ||
          !passes_launch({guards, fill_patterns_.outputs}, options_))
        continue;
      return make_failure("out-of-bounds",
                          "it reads outside a tensor: it passes with other values around them");
    }
    return {};
  }

  TrialBuffers& buffers_;
  VariantLauncher& launcher_;
  Trial trial_;
  FillPatterns fill_patterns_;
  LaunchOptions options_;
  ComparisonStats stats_;
  Index element_count_;
  std::size_t tensor_index_;
  Failure mismatch_;
};

}  // namespace

Failure diagnose(TrialBuffers& buffers, VariantLauncher& launcher, FillPatterns fill_patterns,
                 const LaunchOptions& options, const LaunchResult& result) {
  if (result.measurement.has_stray_work) {
    return make_wrong_failure("stray-work",
                              "it ran work on the GPU outside its call, as from another thread");
  }
  if (!result.measurement.launch_error.empty()) {
    return {Verdict::crash, "launch-failed",
            "a CUDA call failed and was not checked: " + result.measurement.launch_error};
  }
  return Diagnosis(buffers, launcher, fill_patterns, options, result).find_cause();
}

}  // namespace kbench
