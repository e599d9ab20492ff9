// Evaluates the entries of a batch that have no current record in its journal.
#pragma once

#include "batch/journal.hpp"
#include "batch/supervisor.hpp"

namespace kbench {

// Calls `on_record` once for each entry after its record is synced to disk, starting with the
// entries that an earlier run finished. Returns the number of files evaluated, not counting
// duplicates.
std::size_t run_batch(const Batch& batch, Journal& journal, const RunnerOptions& options,
                      const std::function<void(const Record&)>& on_record);

}  // namespace kbench
