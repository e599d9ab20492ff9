#include "batch/device_runner.hpp"

#include <algorithm>
#include <thread>

#include "batch/group.hpp"
#include "engine/session.hpp"
#include "problem/build_spec.hpp"
#include "util/error.hpp"
#include "util/resources.hpp"
#include "util/task.hpp"

namespace kbench {
namespace {

// A group's baselines and sampling take about 4 s regardless of its size, so larger groups are
// faster.
constexpr std::size_t kMaxGpuGroupSize = 64;
constexpr std::size_t kMaxCpuGroupSize = 16;
// 1.75 GiB per file: 0.75 GiB for its CUDA context, and 1 GiB for a previous group's worker that is
// still exiting, later reused for tensors.
constexpr std::size_t kGpuBytesPerFile = std::size_t{7} << 28;
constexpr std::size_t kHostBytesPerFile = std::size_t{1} << 29;
constexpr std::size_t kHostBytesPerPythonFile = std::size_t{3} << 30;
constexpr auto kBuildPollInterval = std::chrono::milliseconds(20);

std::size_t compute_max_group_size(const Batch& batch, const DeviceInfo& device,
                                   std::size_t device_count) {
  const bool has_python = std::ranges::any_of(batch.entries, is_python_file, &BatchEntry::file);
  const std::size_t host_limit = get_free_host_bytes() / device_count /
                                 (has_python ? kHostBytesPerPythonFile : kHostBytesPerFile);
  const std::size_t device_limit =
      device.is_gpu() ? std::min(device.memory_bytes / kGpuBytesPerFile, kMaxGpuGroupSize)
                      : kMaxCpuGroupSize;
  return std::max<std::size_t>(1, std::min(host_limit, device_limit));
}

// Workers start and exit concurrently between groups, never while a group is verified or timed. The
// driver creates and destroys contexts under a lock that launches also take, so the delay would
// count against --timeout.
class DeviceRunner {
 public:
  DeviceRunner(const Batch& batch, EntryQueue& queue, const std::string& device,
               std::size_t group_size, const RecordSink& record_sink)
      : batch_(batch),
        queue_(queue),
        record_sink_(record_sink),
        session_(device),
        group_size_(group_size > 0
                        ? group_size
                        : compute_max_group_size(batch, session_.get_device().device->get_info(),
                                                 queue.get_device_count())) {}

  void run() {
    for (compile_ahead(); !groups_.empty(); compile_ahead()) {
      EntryGroup& group = *groups_.front();
      try {
        evaluate_group(group);
      } catch (const MachineError& error) {
        throw MachineError(
            "{}\nThis occurred while evaluating the group of {} files that starts with {}.",
            error.what(), group.get_entries().size(), group.get_entries()[0]->file);
      }
      shutdown_future_ = std::async(
          std::launch::async,
          [finished_group = std::move(groups_.front())]() mutable { finished_group.reset(); });
      groups_.pop_front();
    }
  }

 private:
  [[nodiscard]] std::size_t count_unfinished_builds() const {
    std::size_t count = 0;
    for (const auto& group : groups_) count += group->get_evaluation().count_building_variants();
    return count;
  }

  // Claims only enough groups to keep this runner's fraction of the CPU cores compiling, so that
  // the other entries stay available to other devices.
  void compile_ahead() {
    const std::size_t core_count =
        std::max<std::size_t>(1, get_cpu_count() / queue_.get_device_count());
    const auto needs_more_builds = [&] {
      std::size_t queued_entry_count = 0;
      for (std::size_t i = 1; i < groups_.size(); ++i)
        queued_entry_count += groups_[i]->get_entries().size();
      return queued_entry_count < core_count && count_unfinished_builds() < core_count;
    };
    while (needs_more_builds()) {
      const EntrySpan entries = queue_.claim_entries(group_size_);
      if (entries.empty()) return;
      groups_.push_back(std::make_unique<EntryGroup>(batch_, entries, session_));
    }
  }

  void evaluate_group(EntryGroup& group) {
    Evaluation& evaluation = group.get_evaluation();
    evaluation.get_cases().front().start_workers();
    for (compile_ahead(); evaluation.count_building_variants() > 0; compile_ahead()) {
      throw_if_interrupted();
      std::this_thread::sleep_for(kBuildPollInterval);
    }
    if (shutdown_future_.valid()) shutdown_future_.get();
    const auto on_report = [&](const Report& report) {
      if (!report.interrupted) emit_records(group, report);
    };
    const TaskContext context = get_task_context();
    session_.evaluate(evaluation, {context.event_sink, on_report, on_report}, context.stop_token);
  }

  // A failure is attributed to the variant only if the device still responds afterward, and if the
  // worker was not killed by a signal that was sent to every process of the job.
  void emit_records(EntryGroup& group, const Report& report) {
    const std::vector<Record> records = group.collect_new_records(report);
    if (records.empty()) return;
    if (!group.get_evaluation().get_cases().front().list_workers().empty()) {
      session_.get_device().device->warm_up();
    }
    throw_if_interrupted();
    record_sink_(records);
  }

  const Batch& batch_;
  EntryQueue& queue_;
  const RecordSink& record_sink_;
  Session session_;
  std::size_t group_size_;

  std::future<void> shutdown_future_;
  std::deque<std::unique_ptr<EntryGroup>> groups_;
};

}  // namespace

void run_on_device(const Batch& batch, EntryQueue& queue, const std::string& device,
                   std::size_t group_size, const RecordSink& record_sink) {
  DeviceRunner(batch, queue, device, group_size, record_sink).run();
}

}  // namespace kbench
