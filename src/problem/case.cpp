#include "problem/case.hpp"

#include <algorithm>

#include "problem/expression.hpp"
#include "util/error.hpp"
#include "util/product.hpp"

namespace kbench {
namespace {

constexpr std::size_t kMaxCaseCount = 1000;

std::vector<Value> parse_sweep_values(const Job& job, const Param& param) {
  const auto it = job.sweep.find(param.name);
  if (it == job.sweep.end()) return {param.default_value};
  std::vector<Value> values;
  for (const std::string& text : it->second) {
    const Value value = with_error_context(get_flag_name(param), [&] {
      // Detects a thousands separator, as in 1,000.
      if (text.size() == 3 && text[0] == '0' && it->second.size() > 1 && isdigit(text[1]) != 0) {
        throw UsageError(
            "a comma separates sweep values; write a large number as 1_000_000 or 1e6");
      }
      return parse_value(*job.problem, param, text);
    });
    if (!std::ranges::contains(values, value)) values.push_back(value);
    if (values.size() > kMaxCaseCount) break;
  }
  return values;
}

}  // namespace

const Dtype& Case::get_dtype() const {
  return get_dtype_by_name(std::get<std::string>(values.at("dtype")));
}

Type Case::get_type(const Tensor& tensor) const {
  return tensor.type.value_or(get_dtype().storage_type);
}

std::vector<Index> Case::get_shape(const Tensor& tensor) const {
  std::vector<Index> extents;
  for (const std::string& extent : tensor.shape) {
    if (extents.emplace_back(evaluate_expression(extent, values)) >= 1) continue;
    throw UsageError("with {}, the extent '{}' of {} is {}; it must be at least 1", get_label(),
                     extent, tensor.name, extents.back());
  }
  return extents;
}

double Case::count_elements(const Tensor& tensor) const {
  double count = 1;
  for (const Index extent : get_shape(tensor)) count *= static_cast<double>(extent);
  return count;
}

double Case::count_bytes(const std::function<bool(const Tensor&)>& is_counted) const {
  double total = 0;
  for (const Tensor& tensor : problem->tensors) {
    if (is_counted(tensor)) total += count_elements(tensor) * get_size_bytes(get_type(tensor));
  }
  return total;
}

double Case::count_flops() const {
  return problem->flops_expression.empty()
             ? 0
             : static_cast<double>(evaluate_expression(problem->flops_expression, values));
}

Case Case::with_overrides(const ParamOverrides& overrides) const {
  Case modified = *this;
  for (const auto& [name, text] : overrides) {
    const Param& param = *find_by_name(problem->params, name);
    const bool is_integer = std::holds_alternative<Index>(param.default_value);
    modified.values[name] = parse_value(
        *problem, param, is_integer ? to_string(evaluate_expression(text, values)) : text);
  }
  return modified;
}

Case Case::with_default_sizes() const {
  Case modified = *this;
  for (const Param& param : problem->params) {
    if (param.kind == Param::Kind::size) modified.values[param.name] = param.default_value;
  }
  return modified;
}

std::string Case::get_label() const {
  Strings parts;
  for (const Param& param : problem->params) {
    parts.push_back(param.name + "=" + to_string(values.at(param.name)));
  }
  return join(parts, " ");
}

Strings Case::get_arguments() const {
  Strings flags;
  for (const Param& param : problem->params) {
    if (values.at(param.name) == param.default_value) continue;
    flags.insert(flags.end(), {get_flag_name(param), to_string(values.at(param.name))});
  }
  return flags;
}

std::vector<Case> expand_cases(const Job& job) {
  const std::vector<Param>& params = job.problem->params;
  std::vector<std::vector<Value>> value_lists;
  std::size_t case_count = 1;
  for (const Param& param : params) {
    case_count *= value_lists.emplace_back(parse_sweep_values(job, param)).size();
    if (case_count > kMaxCaseCount) {
      throw UsageError("the sweep has more than the limit of {} cases", kMaxCaseCount);
    }
  }
  std::vector<Case> cases;
  for (const std::vector<Value>& combination : compute_cartesian_product(value_lists)) {
    Case problem_case{job.problem};
    for (std::size_t i = 0; i < params.size(); ++i) {
      problem_case.values[params[i].name] = combination[i];
    }
    cases.push_back(std::move(problem_case));
  }
  return cases;
}

}  // namespace kbench
