#pragma once

#include <utility>
#include <vector>

namespace kbench {

// Returns every combination of one element from each of `lists`; the last list varies fastest.
// The result is one empty combination if `lists` is empty, and no combination if any list is empty.
template <class T>
std::vector<std::vector<T>> compute_cartesian_product(const std::vector<std::vector<T>>& lists) {
  std::vector<std::vector<T>> combinations(1);
  for (const std::vector<T>& list : lists) {
    std::vector<std::vector<T>> extended;
    extended.reserve(combinations.size() * list.size());
    for (const std::vector<T>& prefix : combinations) {
      for (const T& element : list) {
        extended.emplace_back(prefix).push_back(element);
      }
    }
    combinations = std::move(extended);
  }
  return combinations;
}

}  // namespace kbench
