#include "batch/group.hpp"

#include <unistd.h>

#include <algorithm>
#include <future>
#include <random>

#include "util/error.hpp"
#include "util/hash.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

constexpr int kCompilerNiceness = 10;
// Enough for the temporary files of one compiler per core.
constexpr std::uintmax_t kMinFreeDiskBytes = 256 << 20;

// Stops the batch before a full disk makes a build or a variant fail.
void check_free_disk_space() {
  const fs::path cache_directory = get_cache_directory();
  if (fs::space(cache_directory).available >= kMinFreeDiskBytes) return;
  throw MachineError("{} has less than {} free. Free disk space and rerun the command to resume.",
                     cache_directory.string(), format_bytes(kMinFreeDiskBytes));
}

// Returns the dependencies of `result`, except `covered_files` and kbench's installed files.
Labels select_shared_dependencies(const Result& result, const Paths& covered_files) {
  const fs::path data_directory = get_data_directory();
  Labels hashes;
  for (const Dependencies& dependencies : {result.dependencies, result.reference_dependencies}) {
    for (const auto& [path, hash] : dependencies) {
      if (is_within(path, data_directory)) continue;
      if (!std::ranges::contains(covered_files, fs::weakly_canonical(path))) hashes[path] = hash;
    }
  }
  return hashes;
}

}  // namespace

EntryGroup::EntryGroup(const Batch& batch, EntrySpan entries, Session& session)
    : batch_(batch),
      entries_(entries),
      id_(hash_text(fmt::format("{} {}", entries[0]->id, std::random_device{}()))) {
  check_free_disk_space();
  Job job = batch.jobs[entries[0]->job_index];
  for (const BatchEntry* entry : entries) job.files.push_back(entry->file);
  EvaluationRequest request = make_request({job}, batch.request.options);
  request.options.compiles_during_gpu_timing = true;
  const std::span file_variants = std::span(request.cases[0].variants).last(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) file_variants[i].name = entries[i]->name;
  // Niceness belongs to a thread, and the builds that it starts inherit it.
  evaluation_ = std::async(std::launch::async, [&, context = get_task_context()] {
                  const TaskScope scope(context);
                  [[maybe_unused]] const int niceness = nice(kCompilerNiceness);
                  return session.start_evaluation(request);
                }).get();
}

std::vector<Record> EntryGroup::collect_new_records(const Report& report) {
  check_free_disk_space();
  EntryKeyHasher key_hasher(batch_);
  std::vector<Record> records;
  for (const Result& result : report.results) {
    if (std::ranges::contains(recorded_variant_names_, result.variant)) continue;
    recorded_variant_names_.push_back(result.variant);
    Record record{"", "", id_, result, report.environment};
    record.result.rank.reset();  // A rank within the group is not a rank within the batch.
    for (const Source& source : result.sources) {
      record.source_texts[source.hash] = report.sources.at(source.hash);
    }
    if (const auto& file = result.reference)
      record.source_texts[file->hash] = report.sources.at(file->hash);
    const auto entry = std::ranges::find(entries_, result.variant, &BatchEntry::name);
    if (entry != entries_.end()) {
      record.key = (*entry)->key;
      record.result.sources[0].path = (*entry)->file;  // As in the reproduction command.
      if (key_hasher.compute_key(**entry) != record.key) continue;
      record.dependencies =
          select_shared_dependencies(result, key_hasher.list_covered_files(**entry));
    }
    records.push_back(std::move(record));
  }
  return records;
}

}  // namespace kbench
