#include "engine/pending_case.hpp"

#include <algorithm>

#include "timing/limit_probes.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"

namespace kbench {

std::vector<Worker*> PendingCase::list_workers() const {
  std::vector<Worker*> workers;
  for (const auto* group : {&variants, &probes}) {
    for (const PendingVariant& variant : *group) {
      Worker* worker = variant.worker.get();
      if (worker == nullptr || std::ranges::contains(workers, worker)) continue;
      if (worker->is_running() || !variant.get_compile_failure()) workers.push_back(worker);
    }
  }
  return workers;
}

void PendingCase::start_workers() const {
  const std::vector<Worker*> workers = list_workers();
  if (reference.worker && !workers.empty()) reference.worker->start();
  for (Worker* worker : workers) worker->start();
}

void PendingCase::unmap_memory() const {
  for (Worker* worker : list_workers()) worker->unmap_memory();
  if (reference.worker) reference.worker->unmap_memory();
}

PendingCase start_case(const CaseRequest& request, std::uint64_t seed,
                       const LoaderContext& context) {
  PendingCase pending{request.trials, seed, request.requested_dtypes};
  // The hash is one-way, because variants' workers receive the parameter seed.
  const std::uint64_t parameter_seed = hash_to_uint64(fmt::format("parameters {}", seed)) >> 1;
  for (Trial& trial : pending.trials)
    trial.problem_case.model_state.parameter_seed = parameter_seed;
  const Case& timed_case = pending.get_timed_case();
  pending.reference = start_reference(*timed_case.problem, context);
  for (const Variant& variant : request.variants) {
    pending.variants.push_back(start_variant(select_loader(variant), variant, timed_case, context));
  }
  return pending;
}

void start_probes(PendingCase& pending, const LoaderContext& context) {
  const DeviceInfo& device = context.device.device->get_info();
  const Case& timed_case = pending.get_timed_case();
  const auto add_probe = [&](const Variant& probe) {
    pending.probes.push_back(start_variant(get_probe_loader(), probe, timed_case, context));
  };
  const auto has_worker = [](const std::vector<PendingVariant>& variants, bool on_gpu) {
    return std::ranges::any_of(variants, [&](const PendingVariant& variant) {
      return variant.worker && variant.worker->is_on_gpu() == on_gpu;
    });
  };
  // With only CPU variants, no GPU worker has to start.
  if (has_worker(pending.variants, device.is_gpu())) {
    std::ranges::for_each(list_limit_probes(timed_case.problem->compute_unit, device.architecture),
                          add_probe);
  }
  pending.limit_probe_count = pending.probes.size();
  for (const PendingVariant& variant : pending.variants) {
    if (!variant.worker || variant.variant.build_spec.is_built_in) continue;
    const bool on_gpu = variant.worker->is_on_gpu();
    if (!has_worker(pending.probes, on_gpu)) add_probe(make_memory_probe(on_gpu));
  }
}

}  // namespace kbench
