#include "problem/trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>

#include "problem/npy.hpp"
#include "util/error.hpp"

namespace kbench {
namespace {

// Returns an error message if a literal or .npy input of `family` does not match the shape of its
// tensor in `problem_case`.
std::optional<std::string> find_input_mismatch(const InputFamily& family,
                                               const Case& problem_case) {
  for (const auto& [name, distribution] : family.inputs) {
    const Tensor& tensor = *find_by_name(problem_case.problem->tensors, name);
    const auto literal_count = static_cast<double>(distribution.literal_values.size());
    if (literal_count > 0 && literal_count != problem_case.count_elements(tensor)) {
      return fmt::format("named_cases.{}: {} has {} elements, but its list has {}", family.name,
                         name, problem_case.count_elements(tensor), literal_count);
    }
    if (distribution.file.empty()) continue;
    const NpyHeader header = read_npy_header(distribution.file);
    if (header.shape != problem_case.get_shape(tensor)) {
      return fmt::format("{} has the shape ({}), but with {}, {} has ({})",
                         distribution.file.string(), fmt::join(header.shape, ", "),
                         problem_case.get_label(), name,
                         fmt::join(problem_case.get_shape(tensor), ", "));
    }
  }
  return std::nullopt;
}

// Timing needs random inputs, so that no variant can reuse the output of an earlier call.
bool can_be_timed(const Trial& trial) {
  return !trial.family->param_overrides &&
         std::ranges::any_of(trial.family->inputs | std::views::values, &Distribution::is_random);
}

std::vector<const InputFamily*> select_families(const Case& timed_case, TrialCoverage coverage) {
  std::vector<const InputFamily*> families;
  for (const InputFamily& family : timed_case.problem->families) {
    if (family.is_strict && !coverage.is_strict) continue;
    if (family.dtypes.empty() ||
        std::ranges::contains(family.dtypes, timed_case.get_dtype().name)) {
      families.push_back(&family);
    }
  }
  return families;
}

void add_case_trials(std::vector<Trial>& trials, const Case& problem_case, TrialCoverage coverage) {
  const auto has_same_params = [&](const Trial& trial) {
    return trial.problem_case.values == problem_case.values;
  };
  if (std::ranges::any_of(trials, has_same_params)) return;
  for (const Tensor& tensor : problem_case.problem->tensors) {
    std::ignore = problem_case.get_shape(tensor);  // Throws if an extent is invalid.
  }
  const std::size_t first_index = trials.size();
  for (const InputFamily* family : select_families(problem_case, coverage)) {
    if (!family->param_overrides && !find_input_mismatch(*family, problem_case))
      trials.push_back({problem_case, family});
  }
  if (!coverage.is_strict || trials.size() == first_index) return;
  for (const Alignment alignment : {Alignment::shifted, Alignment::staggered}) {
    trials.push_back({problem_case, trials[first_index].family, alignment});
  }
}

}  // namespace

std::string Trial::get_label() const {
  return fmt::format("{}, {} inputs{}", problem_case.get_label(), family->name,
                     alignment == Alignment::aligned ? "" : ", misaligned pointers");
}

std::vector<Trial> plan_trials(const Case& timed_case, TrialCoverage coverage) {
  const std::vector<const InputFamily*> families = select_families(timed_case, coverage);
  std::vector<Trial> trials;
  add_case_trials(trials, timed_case, coverage);
  const auto timed_trial = std::ranges::find_if(trials, can_be_timed);
  if (timed_trial == trials.end()) {
    const auto mismatch =
        families.empty() ? std::nullopt : find_input_mismatch(*families[0], timed_case);
    throw UsageError(
        "{}: {}", timed_case.problem->target,
        mismatch.value_or("families: timing needs a family with a random input; add one"));
  }
  std::rotate(trials.begin(), timed_trial, timed_trial + 1);

  if (!coverage.is_timed_shape_only) {
    for (const ParamOverrides& edge_shape : timed_case.problem->edge_shapes) {
      with_error_context(timed_case.problem->target + ": edge_shapes", [&] {
        add_case_trials(trials, timed_case.with_overrides(edge_shape), coverage);
      });
    }
  }
  for (const InputFamily* family : families) {
    if (!family->param_overrides) continue;
    const Case problem_case = timed_case.with_overrides(*family->param_overrides);
    if (const auto mismatch = find_input_mismatch(*family, problem_case)) {
      throw UsageError("{}: {}", timed_case.problem->target, *mismatch);
    }
    if (!coverage.is_timed_shape_only || problem_case.values == timed_case.values)
      trials.push_back({problem_case, family});
  }
  return trials;
}

std::vector<Trial> select_timed_case_trials(const std::vector<Trial>& trials) {
  std::vector<Trial> selected;
  std::ranges::copy_if(trials, std::back_inserter(selected), [&](const Trial& trial) {
    return trial.problem_case.values == trials[0].problem_case.values &&
           trial.alignment == Alignment::aligned;
  });
  return selected;
}

}  // namespace kbench
