#include "batch/batch.hpp"

#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/task.hpp"

namespace kbench {
namespace {

// Bounds memory use when many entries have the same key, because each record holds the source text.
constexpr std::size_t kMaxUnsavedRecords = 100;

// Returns `record`, which may come from another entry with the same key, relabeled for `entry`.
Record make_entry_record(const BatchEntry& entry, Record record) {
  record.entry = entry.id;
  Result& result = record.result;
  result.variant = entry.name;
  result.meta = entry.meta;
  if (result.sources.empty()) return record;
  const std::string original_path = shell_quote(std::exchange(result.sources[0].path, entry.file));
  if (result.reproduction_command && result.reproduction_command->ends_with(original_path)) {
    result.reproduction_command->replace(result.reproduction_command->size() - original_path.size(),
                                         original_path.size(), shell_quote(entry.file));
  }
  return record;
}

class BatchRun {
 public:
  BatchRun(const Batch& batch, Journal& journal,
           const std::function<void(const Record&)>& on_record)
      : batch_(batch), journal_(journal), on_record_(on_record) {}

  std::size_t run(const RunnerOptions& options) {
    const DeviceList devices = find_devices(batch_.request.options.device, options);
    journal_.invalidate_skipped_records(devices.has_gpu);
    EntryQueue queue(reuse_journal_records(), devices.names.size());
    if (remaining_key_count_ == 0) return 0;
    timer_ = {};
    run_on_devices(
        batch_, queue, devices, options, [this](const auto& records) { accept_records(records); },
        [this] { report_progress(); });
    if (remaining_key_count_ == 0) return evaluated_key_count_;
    throw UsageError("{} changed during its evaluation; rerun the command to evaluate it again",
                     pending_entries_by_key_.begin()->second->file);
  }

 private:
  // Finishes the entries whose key has a record in the journal. Returns one entry for each other
  // key.
  std::vector<const BatchEntry*> reuse_journal_records() {
    std::vector<const BatchEntry*> entries_to_evaluate;
    for (const BatchEntry& entry : batch_.entries) {
      throw_if_interrupted();
      report_progress();
      if (const auto record = journal_.find_current_record(entry)) {
        report_record(*record);
      } else if (const auto duplicate = journal_.find_record_by_key(entry.key)) {
        add_record(make_entry_record(entry, *duplicate));
      } else {
        if (!pending_entries_by_key_.contains(entry.key)) entries_to_evaluate.push_back(&entry);
        pending_entries_by_key_.emplace(entry.key, &entry);
      }
    }
    save_records();
    remaining_key_count_ = entries_to_evaluate.size();
    return entries_to_evaluate;
  }

  void accept_records(const std::vector<Record>& records) {
    for (const Record& record : records) {
      if (record.key.empty()) {
        add_record(record);
        continue;
      }
      const auto [first, last] = pending_entries_by_key_.equal_range(record.key);
      for (auto it = first; it != last; ++it) add_record(make_entry_record(*it->second, record));
      pending_entries_by_key_.erase(first, last);
      --remaining_key_count_;
      ++evaluated_key_count_;
      keys_per_s_ = static_cast<double>(evaluated_key_count_) / timer_.get_elapsed_s();
    }
    save_records();
  }

  void add_record(Record record) {
    unsaved_records_.push_back(std::move(record));
    if (unsaved_records_.size() == kMaxUnsavedRecords) save_records();
  }

  void save_records() {
    journal_.append_records(unsaved_records_);
    for (const Record& record : std::exchange(unsaved_records_, {})) {
      if (!record.entry.empty()) report_record(record);
    }
  }

  void report_record(const Record& record) {
    ++finished_entry_count_;
    if (record.result.is_failure()) ++failed_entry_count_;
    on_record_(record);
  }

  void report_progress() const {
    std::string text = fmt::format("{} of {} done, {} failed", finished_entry_count_,
                                   batch_.entries.size(), failed_entry_count_);
    if (evaluated_key_count_ > 0) {
      const double remaining_s = static_cast<double>(remaining_key_count_) / keys_per_s_;
      text += fmt::format("; {:.0f} files/min, {:.0f} {} remaining", 60 * keys_per_s_,
                          remaining_s < 120 ? remaining_s : remaining_s / 60,
                          remaining_s < 120 ? "s" : "min");
    }
    emit_progress(text);
  }

  const Batch& batch_;
  Journal& journal_;
  const std::function<void(const Record&)>& on_record_;
  std::multimap<std::string_view, const BatchEntry*> pending_entries_by_key_;
  std::vector<Record> unsaved_records_;
  std::size_t finished_entry_count_ = 0, failed_entry_count_ = 0;
  std::size_t evaluated_key_count_ = 0, remaining_key_count_ = 0;  // In this run only.
  Stopwatch timer_;
  double keys_per_s_ = 0;  // Updated only when a result arrives, because results come in bursts.
};

}  // namespace

std::size_t run_batch(const Batch& batch, Journal& journal, const RunnerOptions& options,
                      const std::function<void(const Record&)>& on_record) {
  return BatchRun(batch, journal, on_record).run(options);
}

}  // namespace kbench
