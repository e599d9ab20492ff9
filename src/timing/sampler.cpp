#include "timing/sampler.hpp"

#include <algorithm>

#include "timing/stopping_criterion.hpp"
#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/task.hpp"

namespace kbench {
namespace {

// Warm-up rounds have no blocking kernel, so they also measure the host's wall time.
constexpr int kWarmUpRoundCount = 3;
// A call this long needs no warm-up, and the blocking kernel adds nothing to its wall time.
constexpr double kLongCallUs = 20'000;
// On average one round in this many uses a random input family, so that a variant cannot switch to
// a less accurate algorithm once verification is over.
constexpr int kSpotCheckPeriod = 8;
// The blocking kernel's timeout lets the host enqueue the call. A call that synchronizes waits for
// the whole timeout.
constexpr double kBlockTimeoutUs = 500;
constexpr double kBlockTimeoutPerOperationUs = 25;
constexpr double kTelemetryIntervalS = 0.1;

}  // namespace

struct Sampler::ActiveVariant {
  std::size_t index;
  const TimingRequest* request;
  TimingSamples* timing;
  double spent_s = 0;

  [[nodiscard]] bool is_on_gpu() const { return request->launcher->get_executor().is_on_gpu(); }
  [[nodiscard]] std::vector<double> get_times_us() const {
    return timing->get_times_us(&Measurement::span_us);
  }
};

Sampler::Sampler(TrialBuffers& buffers, std::vector<Trial> trials, bool hot_cache,
                 std::uint64_t seed, std::function<int()> count_kbench_processes)
    : buffers_(buffers),
      trials_(std::move(trials)),
      hot_cache_(hot_cache),
      random_engine_(seed),
      count_kbench_processes_(std::move(count_kbench_processes)) {}

std::vector<TimingSamples> Sampler::sample(const std::vector<TimingRequest>& requests,
                                           const FailureHandler& on_failure) {
  std::vector<TimingSamples> timings(requests.size());
  std::vector<ActiveVariant> variants;
  variants.reserve(requests.size());
  for (std::size_t i = 0; i < requests.size(); ++i)
    variants.push_back({i, &requests[i], &timings[i]});
  buffers_.get_device().warm_up();
  for (int i = 0; i < kWarmUpRoundCount; ++i) run_round(RoundKind::warm_up, variants, on_failure);

  const Stopwatch stage_timer;
  Stopwatch telemetry_timer;
  double launches_s = 0;
  const auto is_converged = [](const ActiveVariant& variant) {
    return has_converged(variant.get_times_us(), variant.is_on_gpu());
  };
  for (int round = 1; !std::ranges::all_of(variants, is_converged); ++round) {
    emit_progress(fmt::format("{}: timing, round {}", trials_[0].problem_case.get_label(), round));
    const bool is_spot_check = random_engine_() % kSpotCheckPeriod == 0;
    launches_s +=
        run_round(is_spot_check ? RoundKind::spot_check : RoundKind::timed, variants, on_failure);
    const double elapsed_s = stage_timer.get_elapsed_s();
    std::erase_if(variants, [&](const ActiveVariant& variant) {
      return should_stop_sampling(variant.get_times_us(), variant.is_on_gpu(),
                                  {variant.spent_s, elapsed_s, elapsed_s - launches_s});
    });
    if (telemetry_timer.get_elapsed_s() < kTelemetryIntervalS) continue;
    poll_telemetry();
    telemetry_timer = {};
  }
  poll_telemetry();
  return timings;
}

double Sampler::run_round(RoundKind kind, std::vector<ActiveVariant>& variants,
                          const FailureHandler& on_failure) {
  Trial trial = trials_[kind == RoundKind::spot_check ? random_engine_() % trials_.size() : 0];
  trial.iteration = ++round_count_;
  buffers_.load(trial);
  std::ranges::shuffle(variants, random_engine_);
  const Stopwatch round_timer;
  for (auto it = variants.begin(); it != variants.end();) {
    const Stopwatch launch_timer;
    try {
      if (kind == RoundKind::timed || it->request->expected_wall_us <= kLongCallUs) {
        take_sample(kind, *it->request, *it->timing);
      }
      if (kind != RoundKind::warm_up) it->spent_s += launch_timer.get_elapsed_s();
      ++it;
    } catch (const Failure& failure) {
      on_failure(it->index, failure);
      it = variants.erase(it);
    }
  }
  return round_timer.get_elapsed_s();
}

void Sampler::take_sample(RoundKind kind, const TimingRequest& request, TimingSamples& timing) {
  VariantLauncher& launcher = *request.launcher;
  LaunchOptions options{hot_cache_};
  if (kind != RoundKind::warm_up) {
    options.block_timeout_us =
        kBlockTimeoutUs + kBlockTimeoutPerOperationUs * launcher.get_last_operation_count();
  }
  options.list_kernels = kind == RoundKind::timed && timing.samples.empty();
  const auto [measurement, check] = request.is_probe
                                        ? LaunchResult{launcher.launch_unchecked(buffers_, options)}
                                        : launcher.launch_or_throw(buffers_, options);
  if (kind == RoundKind::spot_check) return;
  timing.max_abs_diff = std::max(timing.max_abs_diff, check.stats.max_abs_diff);
  timing.max_rel_diff = std::max(timing.max_rel_diff, check.stats.max_rel_diff);
  if (kind == RoundKind::warm_up) return timing.warm_up_samples.push_back(measurement);
  if (!(measurement.span_us > 0)) {
    throw Failure(Verdict::wrong, "no-device-work", "its call ran nothing on the device");
  }
  timing.samples.push_back(measurement);
}

void Sampler::poll_telemetry() {
  telemetry_.add(buffers_.get_device().get_status(), count_kbench_processes_());
}

}  // namespace kbench
