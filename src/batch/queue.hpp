// The entries that remain to be evaluated, shared by the device runners' processes.
#pragma once

#include <span>

#include "batch/entries.hpp"
#include "batch/shared_counter.hpp"

namespace kbench {

using EntrySpan = std::span<const BatchEntry* const>;

class EntryQueue {
 public:
  EntryQueue(std::vector<const BatchEntry*> entries, std::size_t device_count);

  // Atomically claims up to `max_count` entries of one case. Returns none if the queue is empty.
  EntrySpan claim_entries(std::size_t max_count);
  [[nodiscard]] std::size_t get_device_count() const { return device_count_; }

 private:
  std::vector<const BatchEntry*> entries_;
  std::size_t device_count_;
  SharedCounter next_index_ = make_shared_counter();
};

}  // namespace kbench
