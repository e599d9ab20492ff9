// A group of batch entries, and the conversion of its results to journal records.
#pragma once

#include "batch/entries.hpp"
#include "batch/queue.hpp"
#include "engine/session.hpp"
#include "result/record.hpp"

namespace kbench {

// Files of one case that are evaluated as one request. They share the expected outputs, and the
// baselines are timed in the same rounds.
class EntryGroup {
 public:
  // Starts the builds.
  EntryGroup(const Batch& batch, EntrySpan entries, Session& session);

  [[nodiscard]] Evaluation& get_evaluation() const { return *evaluation_; }
  [[nodiscard]] EntrySpan get_entries() const { return entries_; }

  // Returns records for the results in `report` that no earlier call returned, with `key` set and
  // `entry` empty. A file that was edited after read_batch() gets no record: its key is stale.
  std::vector<Record> collect_new_records(const Report& report);

 private:
  const Batch& batch_;
  EntrySpan entries_;
  std::string id_;
  std::shared_ptr<Evaluation> evaluation_;
  Strings recorded_variant_names_;
};

}  // namespace kbench
