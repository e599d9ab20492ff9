#include "util/value.hpp"

#include <fmt/core.h>

namespace kbench {

std::string to_string(const Value& value) {
  return std::visit([](const auto& alternative) { return fmt::format("{}", alternative); }, value);
}

}  // namespace kbench
