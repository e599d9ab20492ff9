#include "cli/unchecked_files.hpp"

#include <algorithm>

#include "result/variant_path.hpp"
#include "util/error.hpp"

namespace kbench {

void UncheckedFiles::add(const Result& result) {
  if (result.built_in) return;
  const auto [it, is_new] = skip_reasons_.try_emplace(get_variant_path(result), result.reason);
  if (result.verdict != Verdict::skipped) it->second.reset();
}

void UncheckedFiles::throw_if_any() const {
  const auto is_unchecked = [](const auto& file) { return file.second.has_value(); };
  const auto first = std::ranges::find_if(skip_reasons_, is_unchecked);
  if (first == skip_reasons_.end()) return;
  const auto other_count = std::ranges::count_if(skip_reasons_, is_unchecked) - 1;
  throw MachineError("{}{} could not be checked on any case: {}", first->first,
                     other_count > 0 ? fmt::format(" and {} more", other_count) : "",
                     *first->second);
}

}  // namespace kbench
