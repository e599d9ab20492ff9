#include "problem/problem.hpp"

#include <algorithm>
#include <cmath>

#include "problem/expression.hpp"
#include "util/error.hpp"
#include "util/type_names.hpp"

namespace kbench {
namespace {

// Returns one dtype for each floating-point element type, and tf32.
std::vector<Dtype> list_dtypes() {
  std::vector<Dtype> dtypes;
  for (const std::string& name : list_float_type_names()) {
    const Type type = find_by_name(kTypeNames, name)->type;
    dtypes.push_back({name, type, std::ldexp(0.5, -get_float_format(type).mantissa_bits)});
  }
  // Tensor cores may truncate to TF32 instead of rounding, so its roundoff is a full ulp.
  dtypes.push_back({"tf32", Type::f32, 0x1p-10});
  return dtypes;
}

}  // namespace

const Dtype& get_dtype_by_name(const std::string& name) {
  static const std::vector<Dtype> dtypes = list_dtypes();
  const Dtype* dtype = find_by_name(dtypes, name);
  if (dtype == nullptr) throw UsageError("unknown dtype '{}'", name);
  return *dtype;
}

const Param& get_param_by_name(const Problem& problem, const std::string& name) {
  if (const Param* param = find_by_name(problem.params, name)) return *param;
  throw UsageError("{} has no parameter '{}'. {}", problem.name, name,
                   format_suggestion(name, get_names(problem.params)));
}

Value parse_value(const Problem& problem, const Param& param, const std::string& text) {
  if (param.kind == Param::Kind::dtype) {
    if (std::ranges::contains(problem.dtypes, text)) return text;
    throw UsageError("{} supports the dtypes {}, not '{}'", problem.name, join(problem.dtypes),
                     text);
  }
  const auto check_range = [&](auto number) -> Value {
    const auto value = static_cast<double>(number);
    if (param.min && value < *param.min) {
      throw UsageError("'{}' is too small: {} must be at least {}", text, param.name, *param.min);
    }
    if (param.max && value > *param.max) {
      throw UsageError("'{}' is too large: {} must be at most {}", text, param.name, *param.max);
    }
    return number;
  };
  return param.kind == Param::Kind::real ? check_range(parse_real(text))
                                         : check_range(evaluate_expression(text));
}

std::string get_flag_name(const Param& param) {
  static const Strings reserved_names{
      "against", "baseline", "build",     "cache",   "device",  "env",       "faults",   "flags",
      "format",  "help",     "meta",      "out",     "profile", "python",    "sanitize", "seed",
      "shapes",  "strict",   "threshold", "timeout", "timer",   "tolerance", "torch",    "variant"};
  std::string flag =
      (std::ranges::contains(reserved_names, param.name) ? "--param-" : "--") + param.name;
  std::ranges::replace(flag, '_', '-');
  return flag;
}

}  // namespace kbench
