#include "batch/queue.hpp"

#include <algorithm>

namespace kbench {
namespace {

std::size_t ceil_divide(std::size_t count, std::size_t divisor) {
  return (count + divisor - 1) / divisor;
}

}  // namespace

EntryQueue::EntryQueue(std::vector<const BatchEntry*> entries, std::size_t device_count)
    : entries_(std::move(entries)), device_count_(device_count) {
  std::ranges::stable_sort(entries_, {}, &BatchEntry::job_index);
}

EntrySpan EntryQueue::claim_entries(std::size_t max_count) {
  max_count = std::min(max_count, ceil_divide(entries_.size(), device_count_));
  for (unsigned first = *next_index_; first < entries_.size();) {
    const EntrySpan remaining = EntrySpan(entries_).subspan(first);
    const std::size_t case_entry_count =
        std::ranges::upper_bound(remaining, remaining[0]->job_index, {}, &BatchEntry::job_index) -
        remaining.begin();
    // Groups are sized evenly, because the baselines cost as much in a small last group as in any.
    const std::size_t count =
        ceil_divide(case_entry_count, ceil_divide(case_entry_count, max_count));
    if (next_index_->compare_exchange_weak(first, first + count)) return remaining.first(count);
  }
  return {};
}

}  // namespace kbench
