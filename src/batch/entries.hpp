// The entries of a batch: (file, case) pairs that are read from a directory or a manifest.
#pragma once

#include <cstdint>

#include "problem/case.hpp"
#include "runtime/options.hpp"
#include "util/fingerprint.hpp"

namespace kbench {

// One file to evaluate on one case.
struct BatchEntry {
  std::size_t job_index = 0;  // An index into Batch::jobs.
  std::string file;
  std::string name;  // The variant name. It is unique within the case, across all shards.
  Labels meta;
  std::string id;   // Independent of the machine and of the file's contents.
  std::string key;  // Entries with the same key have the same result.
};

struct Shard {
  std::uint64_t index = 1, count = 1;
};

struct BatchRequest {
  fs::path input_path;  // A directory or a manifest.
  Shard shard;
  Labels params;  // Applied to each problem that has them. An entry's params override these.
  Strings built_in_names;  // If it is empty, each problem's baselines run.
  bool with_torch = false;
  bool has_explicit_seed = false;
  RunOptions options;
};

struct Batch {
  BatchRequest request;
  std::vector<Job> jobs;            // One job per case, with no files.
  Strings conditions;               // Per job, the text that keys hash in addition to the sources.
  std::vector<BatchEntry> entries;  // Only the entries of `request.shard`.
  std::string python_hash;          // The hash of the installed modules, if an entry needs Python.
};

// Reads and validates every entry, so that a UsageError is thrown before any evaluation starts.
Batch read_batch(const BatchRequest& request);

// Computes entry keys from the current contents of their files. Each header is read only once.
class EntryKeyHasher {
 public:
  explicit EntryKeyHasher(const Batch& batch) : batch_(batch) {}
  std::string compute_key(const BatchEntry& entry);
  // Returns the files whose contents are part of the key of `entry`.
  [[nodiscard]] Paths list_covered_files(const BatchEntry& entry) const;

 private:
  const Batch& batch_;
  FileHashCache hashes_;
  std::optional<std::string> header_list_hash_;  // The same for every compiled entry.
};

}  // namespace kbench
