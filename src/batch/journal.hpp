// An append-only JSON Lines file of a batch's results. An entry's last record supersedes earlier
// ones.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "batch/entries.hpp"
#include "result/record.hpp"
#include "util/fd.hpp"

namespace kbench {

class Journal {
 public:
  enum class Access { read, append };
  // Access::append locks `file` against other batches, and removes a truncated last record.
  Journal(fs::path file, Access access);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  // Makes lookups ignore the records that were skipped for a missing library, and, if `has_gpu`,
  // those that were skipped or ran on the CPU for lack of a GPU.
  void invalidate_skipped_records(bool has_gpu);

  // Returns the last record of `entry`, if its key, name, labels and dependencies are unchanged.
  [[nodiscard]] std::optional<Record> find_current_record(const BatchEntry& entry) const;
  // Returns the last record of any entry with `key`, if its dependencies are unchanged.
  [[nodiscard]] std::optional<Record> find_record_by_key(const std::string& key) const;

  // Appends `records` and calls fdatasync. Throws MachineError if a write or the sync fails.
  void append_records(const std::vector<Record>& records);

 private:
  // Records stay on disk; only their locations are kept in memory.
  struct RecordLocation {
    std::size_t offset = 0;
    std::uint32_t size_bytes = 0;
    bool skipped_for_gpu = false, skipped_for_library = false;
  };
  using RecordIndex = std::unordered_map<std::uint64_t, RecordLocation>;

  void check_write_succeeded(bool succeeded) const;
  void write_text(std::string_view text);
  void index_record(const Record& record, std::size_t offset, std::size_t size_bytes);
  [[nodiscard]] std::optional<Record> read_record(const RecordIndex& index,
                                                  const std::string& hash) const;

  fs::path file_;
  Access access_;
  Fd fd_;
  std::size_t size_bytes_ = 0;
  RecordIndex index_by_entry_, index_by_key_;
  mutable FileHashCache hashes_;
};

}  // namespace kbench
