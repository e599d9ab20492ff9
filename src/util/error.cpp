#include "util/error.hpp"

namespace kbench {

std::string format_message(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

}  // namespace kbench
