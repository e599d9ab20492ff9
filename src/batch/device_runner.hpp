// Runs a batch on one device: claims groups from the queue, compiles ahead, and evaluates each
// group.
#pragma once

#include "batch/queue.hpp"
#include "result/record.hpp"

namespace kbench {

using RecordSink = std::function<void(const std::vector<Record>&)>;

// `device` is a value of --device. If `group_size` is 0, a group has as many files as fit in
// memory.
void run_on_device(const Batch& batch, EntryQueue& queue, const std::string& device,
                   std::size_t group_size, const RecordSink& record_sink);

}  // namespace kbench
