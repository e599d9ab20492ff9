#include "result/variant_path.hpp"

namespace kbench {

std::string get_variant_path(const Result& result) {
  if (result.built_in || result.sources.empty()) return result.variant;
  const fs::path path = fs::path(result.sources[0].path).lexically_normal();
  const std::string stem = path.stem();
  const std::string suffix =
      result.variant.substr(result.variant.starts_with(stem) ? stem.size() : 0);
  const std::size_t begin = suffix.find('['), end = suffix.rfind(']');
  return path.string() +
         (end != std::string::npos && begin < end ? suffix.substr(begin, end - begin + 1) : "");
}

}  // namespace kbench
