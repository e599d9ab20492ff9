#include "runtime/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "util/type_names.hpp"

namespace kbench {
namespace {

bool accepts_argument(const Case& problem_case, const std::string& argument, Parameter parameter) {
  if (const Tensor* tensor = find_by_name(problem_case.problem->tensors, argument)) {
    const Type type = problem_case.get_type(*tensor);
    const bool has_same_width = is_integer(type) && is_integer(parameter.type) &&
                                get_size_bytes(type) == get_size_bytes(parameter.type);
    return parameter.pointer &&
           (parameter.type == type || parameter.type == Type::any || has_same_width);
  }
  if (parameter.pointer) return false;
  if (std::holds_alternative<Index>(problem_case.values.at(argument)))
    return is_integer(parameter.type);
  return parameter.type == Type::f32 || parameter.type == Type::f64;
}

}  // namespace

std::string format_declaration(const Case& problem_case, const EntryPoint& entry,
                               std::string_view element_type) {
  Strings parameters;
  for (const std::string& name : entry.arguments) {
    if (const Tensor* tensor = find_by_name(problem_case.problem->tensors, name)) {
      const bool uses_concrete_type = element_type.empty() || tensor->type;
      parameters.push_back(fmt::format(
          "{}{}* {}", tensor->is_written() ? "" : "const ",
          uses_concrete_type ? get_cxx_name(problem_case.get_type(*tensor)) : element_type, name));
    } else {
      const Param::Kind kind = find_by_name(problem_case.problem->params, name)->kind;
      const char* integer_type = kind == Param::Kind::size ? "long " : "int ";
      parameters.push_back((kind == Param::Kind::real ? "float " : integer_type) + name);
    }
  }
  return fmt::format("void {}({})", entry.name, join(parameters));
}

std::string format_reference_declaration(const Case& problem_case) {
  Strings parameters;
  for (const std::string& name : problem_case.problem->entry_points[0].arguments) {
    if (const Tensor* tensor = find_by_name(problem_case.problem->tensors, name)) {
      parameters.push_back((tensor->is_written() ? "kbench::Output " : "kbench::Input ") + name);
    } else {
      const bool is_real = std::holds_alternative<double>(problem_case.values.at(name));
      parameters.push_back((is_real ? "double " : "kbench::Index ") + name);
    }
  }
  return fmt::format("void reference({})", join(parameters));
}

EntryPoint make_setup_entry(const Problem& problem, const EntryPoint& entry) {
  EntryPoint setup{kSetupName, entry.arguments};
  std::erase_if(setup.arguments,
                [&](const auto& name) { return find_by_name(problem.tensors, name) != nullptr; });
  return setup;
}

std::optional<std::string> find_type_mismatch(const Case& problem_case, const EntryPoint& entry,
                                              const Signature& signature) {
  if (signature.size() != entry.arguments.size()) {
    return fmt::format("{} takes {} arguments, not {}", entry.name, signature.size(),
                       entry.arguments.size());
  }
  for (std::size_t i = 0; i < signature.size(); ++i) {
    if (accepts_argument(problem_case, entry.arguments[i], signature[i])) continue;
    return fmt::format("{} takes {}{} as argument {}, {}", entry.name,
                       get_cxx_name(std::clamp(signature[i].type, Type::f32, Type::other)),
                       signature[i].pointer ? "*" : "", i + 1, entry.arguments[i]);
  }
  return {};
}

std::optional<std::string> find_value_overflow(const Case& problem_case, const EntryPoint& entry,
                                               const Signature& signature) {
  for (std::size_t i = 0; i < signature.size(); ++i) {
    const Type type = signature[i].type;
    if (signature[i].pointer || !is_integer(type)) continue;
    const Index value = std::get<Index>(problem_case.values.at(entry.arguments[i]));
    const bool is_signed = is_signed_integer(type);
    const long double bound = std::ldexp(1.0L, 8 * get_size_bytes(type) - (is_signed ? 1 : 0));
    if (value < bound && value >= (is_signed ? -bound : 0)) continue;
    return fmt::format("{}={} does not fit the {} that {} takes", entry.arguments[i], value,
                       get_cxx_name(type), entry.name);
  }
  return {};
}

}  // namespace kbench
