// The memory that a case and its variants need.
#pragma once

#include "engine/pending_case.hpp"

namespace kbench {

// Throws MachineError, with the required and the free bytes, if `pending` cannot fit.
void require_memory(Device& device, const PendingCase& pending);

// The memory that any variant of `pending` may keep allocated, however many workers there are.
std::size_t get_min_memory_budget_bytes(const PendingCase& pending);

// The free memory of `device` or of the host, whichever is less.
std::size_t get_free_bytes(Device& device);

}  // namespace kbench
