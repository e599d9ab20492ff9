#include "engine/case_evaluator.hpp"

#include <algorithm>
#include <map>

#include "engine/memory_budget.hpp"
#include "profile/nsight_compute.hpp"
#include "runtime/machine_failure.hpp"
#include "timing/gpu_lock.hpp"
#include "timing/limit_probes.hpp"
#include "timing/sampler.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"
#include "util/task.hpp"
#include "verify/sanitizer.hpp"
#include "verify/suite_check.hpp"
#include "verify/trivial_outputs.hpp"

namespace kbench {
namespace {

using OutcomeList = std::vector<VariantOutcome*>;

OutcomeList list_active(std::span<VariantOutcome> variants) {
  OutcomeList active_variants;
  for (VariantOutcome& variant : variants) {
    if (!variant.failure) active_variants.push_back(&variant);
  }
  return active_variants;
}

FailureHandler make_failure_handler(const OutcomeList& variants) {
  return [&variants](std::size_t index, const Failure& failure) {
    variants[index]->failure = failure;
  };
}

class CaseEvaluator {
 public:
  CaseEvaluator(Device& device, const RunOptions& options, CaseOutcome& outcome)
      : device_(device), options_(options), outcome_(outcome), pending_(*outcome.pending) {}

  void run(const std::function<void()>& before_timing) {
    try {
      if (std::ranges::any_of(pending_.variants, [](const PendingVariant& variant) {
            return variant.worker != nullptr;
          })) {
        run_stages(before_timing);
      }
    } catch (const ReferenceError& error) {
      mark_unverifiable("reference-failed", error.what());
    }
    record_compile_check_failures();
    require_no_machine_failure();
    pending_.unmap_memory();
  }

  // Removes the failures that the machine caused, and describes one of them if there were any.
  std::optional<std::string> remove_machine_failures() {
    std::optional<std::string> message;
    for (VariantOutcome& variant : outcome_.variants) {
      if (!variant.failure || !variant.pending->worker) continue;
      const bool is_memory_exhausted =
          is_out_of_memory(*variant.failure) &&
          get_free_bytes(device_) < get_min_memory_budget_bytes(pending_);
      if (!is_machine_failure(*variant.failure, variant.pending->variant.build_spec,
                              is_memory_exhausted))
        continue;
      message = fmt::format(
          "this machine ran out of memory or disk space during {}, so no verdict was recorded: {}",
          variant.pending->variant.get_label(), variant.failure->reason);
      variant.failure.reset();
    }
    return message;
  }

 private:
  void run_stages(const std::function<void()>& before_timing) {
    const Case& timed_case = pending_.get_timed_case();
    outcome_.reference_dependencies =
        get_reference_dependencies(pending_.reference, *timed_case.problem);
    reference_ = load_reference(pending_.reference, timed_case);
    TrialBuffers buffers = make_buffers(pending_.trials);
    if (const auto trivial_output = find_trivial_output(buffers)) {
      add_suite_verdicts(buffers);
      return mark_unverifiable(
          "decoy-passes", fmt::format("an output of {} passes on every input family, so no check "
                                      "can distinguish a correct variant from a wrong one",
                                      *trivial_output));
    }
    verify(buffers);
    require_no_machine_failure();
    add_suite_verdicts(buffers);
    before_timing();
    measure(buffers);
    for (VariantOutcome* variant : list_active(outcome_.variants)) {
      if (variant->pending->runs_on_gpu()) run_tools(buffers, *variant);
    }
  }

  // A CUDA file that has no GPU to run on has no worker, but is still compiled.
  void record_compile_check_failures() {
    for (VariantOutcome& variant : outcome_.variants) {
      if (variant.pending->worker || !variant.pending->build.module_future.valid()) continue;
      const Module& module = variant.pending->build.wait();
      if (const auto failure = variant.pending->get_compile_failure()) {
        variant.failure = failure;
        variant.dependencies = module.dependencies;
      }
    }
  }

  void require_no_machine_failure() {
    if (const auto message = remove_machine_failures()) throw MachineError("{}", *message);
  }

  void mark_unverifiable(const std::string& cause, const std::string& reason) {
    for (VariantOutcome* variant : list_active(outcome_.variants)) {
      variant->failure = Failure(Verdict::unverifiable, cause, reason);
    }
  }

  TrialBuffers make_buffers(const std::vector<Trial>& trials) {
    return {device_, reference_, trials, pending_.seed, options_.settings.tolerance};
  }

  // A small shape, such as a single element, may have a trivial output if the default sizes do not.
  std::optional<std::string> find_trivial_output(TrialBuffers& buffers) {
    // The families of --strict are omitted, because propagating a NaN needs no computation.
    const auto list_trials = [](const Case& problem_case) {
      return select_timed_case_trials(plan_trials(problem_case, {false, true}));
    };
    const Case& timed_case = pending_.get_timed_case();
    auto trivial_output = find_passing_trivial_output(buffers, list_trials(timed_case));
    const Case default_case = timed_case.with_default_sizes();
    if (!trivial_output || default_case.values == timed_case.values) return trivial_output;
    TrialBuffers default_buffers = make_buffers(list_trials(default_case));
    return find_passing_trivial_output(default_buffers, list_trials(default_case));
  }

  // Loads `variant` on first use. Throws Failure.
  VariantLauncher& get_launcher(VariantOutcome& variant) {
    if (const auto it = launchers_.find(&variant); it != launchers_.end()) return it->second;
    const PendingVariant& pending = *variant.pending;
    variant.dependencies = pending.build.wait().dependencies;
    const std::size_t budget_bytes =
        pending.variant.build_spec.is_built_in ? SIZE_MAX : memory_budget_bytes_;
    return launchers_
        .try_emplace(&variant, load_variant(pending, pending_.trials, pending_.requested_dtypes),
                     budget_bytes)
        .first->second;
  }

  // Returns the launchers of `variants`, after removing from it those that fail to load.
  std::vector<VariantLauncher*> load_variants(OutcomeList& variants) {
    std::vector<VariantLauncher*> launchers;
    std::erase_if(variants, [&](VariantOutcome* variant) {
      try {
        launchers.push_back(&get_launcher(*variant));
      } catch (const Failure& failure) {
        variant->failure = failure;
      }
      return variant->failure.has_value();
    });
    return launchers;
  }

  // Verifies the variants that are ready while the others compile or import PyTorch.
  void verify(TrialBuffers& buffers) {
    const std::vector<Worker*> workers = pending_.list_workers();
    for (Worker* worker : workers) {
      if (!worker->is_python_host()) worker->wait_until_ready();
    }
    memory_budget_bytes_ =
        std::max(get_min_memory_budget_bytes(pending_),
                 get_free_bytes(device_) / (2 * std::max<std::size_t>(1, workers.size())));
    OutcomeList ready_variants;
    OutcomeList waiting_variants;
    for (VariantOutcome* variant : list_active(outcome_.variants)) {
      const bool is_waiting =
          variant->pending->is_building() || variant->pending->worker->is_starting();
      (is_waiting ? waiting_variants : ready_variants).push_back(variant);
    }
    for (OutcomeList& variants : std::array{ready_variants, waiting_variants}) {
      const std::vector<VariantLauncher*> launchers = load_variants(variants);
      const std::vector<VerificationResult> results = verify_variants(
          buffers, pending_.trials, launchers, is_cache_hot(), make_failure_handler(variants),
          [this] { wait_for_timing_lock(device_.get_info()); });
      for (std::size_t i = 0; i < variants.size(); ++i) variants[i]->verification = results[i];
    }
  }

  void add_suite_verdicts(TrialBuffers& buffers) {
    if (!is_model(*pending_.get_timed_case().problem)) return;
    std::vector<VariantLauncher*> launchers;
    for (VariantOutcome& variant : outcome_.variants) {
      const Verdict verdict = variant.failure ? variant.failure->verdict : Verdict::pass;
      if (verdict == Verdict::skipped || !variant.pending->worker ||
          variant.pending->variant.is_baseline)
        continue;
      variant.passes_suite_check = false;
      if (verdict == Verdict::build_error || verdict == Verdict::timeout) continue;
      try {
        launchers.push_back(&get_launcher(variant));
      } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
        // A variant that cannot be loaded fails the suite's check too.
      }
    }
    launchers = run_suite_check(buffers, pending_.get_timed_case(), launchers);
    for (auto& [variant, launcher] : launchers_) {
      if (std::ranges::contains(launchers, &launcher)) variant->passes_suite_check = true;
    }
  }

  void measure(TrialBuffers& buffers) {
    const OutcomeList variants = list_active(outcome_.variants);
    if (variants.empty()) return;
    const Fd lock = acquire_timing_lock(device_.get_info());
    Sampler sampler(buffers, select_timed_case_trials(pending_.trials), is_cache_hot(),
                    pending_.seed, [this] { return count_gpu_processes(); });
    sample(sampler, variants, outcome_.probes);
    OutcomeList too_fast_variants = list_active(outcome_.variants);
    std::erase_if(too_fast_variants,
                  [this](const VariantOutcome* variant) { return !is_implausibly_fast(*variant); });
    if (!too_fast_variants.empty()) {
      sample(sampler, too_fast_variants,
             std::span(outcome_.probes).first(pending_.limit_probe_count));
    }
    outcome_.telemetry = sampler.get_telemetry();
  }

  void sample(Sampler& sampler, OutcomeList variants, std::span<VariantOutcome> probes) {
    std::vector<TimingRequest> requests;
    for (VariantOutcome* variant : variants) {
      requests.push_back({&get_launcher(*variant), false, variant->verification.min_wall_us});
    }
    OutcomeList active_probes = list_active(probes);
    for (VariantLauncher* launcher : load_variants(active_probes))
      requests.push_back({launcher, true});
    variants.insert(variants.end(), active_probes.begin(), active_probes.end());
    std::vector<TimingSamples> timings = sampler.sample(requests, make_failure_handler(variants));
    for (std::size_t i = 0; i < variants.size(); ++i) {
      // A second measurement replaces the samples, but the errors of the first still count.
      const TimingSamples previous = std::exchange(variants[i]->timing, std::move(timings[i]));
      TimingSamples& timing = variants[i]->timing;
      timing.max_abs_diff = std::max(timing.max_abs_diff, previous.max_abs_diff);
      timing.max_rel_diff = std::max(timing.max_rel_diff, previous.max_rel_diff);
    }
  }

  [[nodiscard]] bool is_implausibly_fast(const VariantOutcome& variant) const {
    const std::optional<double> limit_us = outcome_.get_limit_us(variant, &Measurement::span_us);
    return limit_us && is_faster_than_limit(
                           std::min(variant.timing.estimate_time(&Measurement::span_us).value,
                                    variant.timing.estimate_time(&Measurement::events_us).value),
                           *limit_us);
  }

  // The judge, the reference's worker, and the other workers that are running on the GPU.
  [[nodiscard]] int count_gpu_processes() const {
    const auto worker_count = std::ranges::count_if(
        pending_.list_workers(),
        [](const Worker* worker) { return worker->is_on_gpu() && worker->is_running(); });
    return (pending_.reference.worker ? 2 : 1) + static_cast<int>(worker_count);
  }

  void run_tools(TrialBuffers& buffers, VariantOutcome& variant) {
    const VariantLauncher& launcher = get_launcher(variant);
    const WorkerSpec& worker_spec = variant.pending->worker->get_spec();
    const std::string label = variant.pending->variant.get_label();
    if (options_.settings.sanitize) {
      emit_progress(label + ": running compute-sanitizer");
      try {
        variant.warnings = run_sanitizers(buffers, pending_.trials, launcher, worker_spec,
                                          variant.timing.samples[0].span_us);
      } catch (const Failure& failure) {
        variant.failure = failure;
      }
    }
    if (options_.profile_directory.empty() || variant.failure) return;
    const Case& timed_case = pending_.get_timed_case();
    const fs::path file =
        options_.profile_directory /
        fmt::format("{}-{}-{:.8}.ncu-rep", timed_case.problem->name, label,
                    hash_text(fmt::format("{} {}", timed_case.get_label(), pending_.seed)));
    emit_progress(label + ": profiling");
    if (const auto status =
            save_profile(buffers, pending_.trials[0], launcher, worker_spec, file)) {
      variant.profile_file = file;
    } else {
      variant.warnings.push_back("Nsight Compute saved no profile: " + status.error());
    }
  }

  [[nodiscard]] bool is_cache_hot() const { return options_.settings.cache == "hot"; }

  Device& device_;
  const RunOptions& options_;
  CaseOutcome& outcome_;
  const PendingCase& pending_;
  Reference reference_;
  std::size_t memory_budget_bytes_ = SIZE_MAX;  // For each user's variant.
  std::map<VariantOutcome*, VariantLauncher> launchers_;
};

}  // namespace

void evaluate_case(Device& device, const RunOptions& options, CaseOutcome& outcome,
                   const std::function<void()>& before_timing) {
  CaseEvaluator evaluator(device, options, outcome);
  try {
    evaluator.run(before_timing);
  } catch (...) {
    evaluator.remove_machine_failures();
    for (VariantOutcome& variant : outcome.variants) variant.timing = {};
    throw;
  }
}

}  // namespace kbench
