// The values of a problem's parameters.
#pragma once

#include <kbench/abi.hpp>
#include <map>
#include <string>
#include <variant>

namespace kbench {

// An integer, a float or a dtype's name.
using Value = std::variant<Index, double, std::string>;
using Values = std::map<std::string, Value>;

std::string to_string(const Value& value);

}  // namespace kbench
