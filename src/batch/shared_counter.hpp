// An atomic counter in shared memory, which a forked process shares with its parent.
#pragma once

#include <atomic>
#include <memory>

namespace kbench {

using SharedCounter = std::shared_ptr<std::atomic<unsigned>>;

// Returns a counter whose value is 0.
SharedCounter make_shared_counter();

}  // namespace kbench
