#include "engine/evaluation.hpp"

#include <algorithm>
#include <set>
#include <thread>

#include "build/cache.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

// The paths that no variant or compiler may read.
Paths list_hidden_paths(const RunOptions& options) {
  Paths paths{get_cache_directory()};
  for (const fs::path& report : options.report_paths) {
    paths.push_back(fs::weakly_canonical(fs::absolute(report)));
  }
  return paths;
}

}  // namespace

Evaluation::Evaluation(const EvaluationRequest& request, const DeviceSelection& device,
                       Probes probes)
    : options_(request.options),
      scratch_directory_(remove_stale_entries(get_cache_directory() / "scratch")),
      builder_(scratch_directory_.get_path(), list_hidden_paths(options_)) {
  WorkerPool workers(device.device->get_info(), options_, scratch_directory_.get_path(),
                     list_hidden_paths(options_));
  const LoaderContext context{device, options_, builder_, workers};
  for (const CaseRequest& case_request : request.cases) {
    for (const std::uint64_t seed : options_.seeds) {
      PendingCase& pending = cases_.emplace_back(start_case(case_request, seed, context));
      if (probes == Probes::start) start_probes(pending, context);
    }
  }
}

// Stops the workers concurrently, so that only the driver's part of each exit is serialized.
Evaluation::~Evaluation() {
  std::set<Worker*> workers;
  for (const PendingCase& pending : cases_) {
    workers.insert(pending.reference.worker.get());
    for (const auto* group : {&pending.variants, &pending.probes}) {
      for (const PendingVariant& variant : *group) workers.insert(variant.worker.get());
    }
  }
  std::vector<std::jthread> shutdown_threads;
  for (Worker* worker : workers) {
    if (worker != nullptr && worker->is_running())
      shutdown_threads.emplace_back(&Worker::stop, worker);
  }
}

std::size_t Evaluation::count_building_variants() const {
  std::size_t count = 0;
  for (const PendingCase& pending : cases_) {
    count += std::ranges::count_if(pending.variants, &PendingVariant::is_building);
  }
  return count;
}

}  // namespace kbench
