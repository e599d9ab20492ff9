#include "stats/estimate.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "stats/change.hpp"

namespace kbench {
namespace {

constexpr int kSimulationCount = 2000;

Estimate simulate_estimate(std::mt19937& rng, double mean, double standard_deviation, int count) {
  std::normal_distribution<double> normal(mean, standard_deviation);
  std::vector<double> samples(count);
  for (double& sample : samples) sample = normal(rng);
  return estimate_trimmed_mean(samples);
}

template <class MakeEstimate>
double measure_coverage(double true_value, MakeEstimate make_estimate) {
  int covered_count = 0;
  for (int i = 0; i < kSimulationCount; ++i) {
    const Estimate actual = make_estimate();
    covered_count += std::fabs(actual.value - true_value) <= actual.compute_margin() ? 1 : 0;
  }
  return static_cast<double>(covered_count) / kSimulationCount;
}

TEST(EstimateTest, TrimmedMeanMatchesHandComputedExample) {
  // The winsorized samples are 2 2 3 4 4, and their squared deviations from the mean sum to 4.
  const Estimate actual = estimate_trimmed_mean(std::vector<double>{4, 100, 1, 3, 2});
  EXPECT_DOUBLE_EQ(actual.value, 3);
  EXPECT_DOUBLE_EQ(actual.standard_error, std::sqrt(4.0 / 6));
  EXPECT_NEAR(actual.compute_margin() / actual.standard_error, 4.303, 1e-3);
}

TEST(EstimateTest, EqualSamplesHaveZeroMargin) {
  EXPECT_EQ(estimate_trimmed_mean(std::vector<double>(9, 2.5)).compute_margin(), 0);
  EXPECT_EQ(estimate_trimmed_mean(std::vector<double>{2.5}).value, 2.5);
}

TEST(EstimateTest, IsAffineEquivariantAndIgnoresOrderAndOneOutlier) {
  std::mt19937 rng(5);
  for (int i = 0; i < 300; ++i) {
    std::vector<double> samples(5 + rng() % 60);
    for (double& sample : samples) sample = std::lognormal_distribution(2.0, 1.0)(rng);
    const Estimate original = estimate_trimmed_mean(samples);
    *std::ranges::max_element(samples) *= 1e6;
    std::ranges::shuffle(samples, rng);
    for (double& sample : samples) sample = 1000 * sample + 7;
    const Estimate transformed = estimate_trimmed_mean(samples);
    ASSERT_NEAR(transformed.value / (1000 * original.value + 7), 1, 1e-9);
    ASSERT_NEAR(transformed.compute_margin() / (1000 * original.compute_margin()), 1, 1e-9);
  }
}

TEST(EstimateTest, ConfidenceIntervalHas95PercentCoverage) {
  std::mt19937 rng(1);
  for (const int count : {3, 10, 30, 100}) {
    EXPECT_NEAR(measure_coverage(10, [&] { return simulate_estimate(rng, 10, 1, count); }), 0.95,
                0.02)
        << count;
  }
}

TEST(EstimateTest, RatioConfidenceIntervalHas95PercentCoverage) {
  std::mt19937 rng(2);
  const auto simulate_ratio = [&] {
    return estimate_log_ratio(simulate_estimate(rng, 30, 3, 10),
                              simulate_estimate(rng, 10, 0.1, 40));
  };
  EXPECT_NEAR(measure_coverage(std::log(3), simulate_ratio), 0.95, 0.02);
}

RunEstimates simulate_runs(std::mt19937& rng, double time_us, double noise_us, int count) {
  RunEstimates runs;
  while (std::ssize(runs) < count) {
    runs.push_back(
        simulate_estimate(rng, std::normal_distribution(time_us, noise_us)(rng), 0.05, 30));
  }
  return runs;
}

TEST(TimeChangeTest, IntervalIncludesVariationBetweenProcesses) {
  std::mt19937 rng(3);
  const auto simulate_run = [&](double time_us) {
    return simulate_runs(rng, time_us, predict_process_noise_us("cupti", time_us), 1);
  };
  EXPECT_NEAR(
      measure_coverage(
          std::log(1.1),
          [&] { return estimate_log_change(simulate_run(6), simulate_run(6.6), "cupti", false); }),
      0.95, 0.02);
  EXPECT_LT(measure_coverage(
                std::log(1.1),
                [&] { return estimate_log_ratio(simulate_run(6.6)[0], simulate_run(6)[0]); }),
            0.6);
}

TEST(TimeChangeTest, IntervalWidensWhenRunsVaryMoreThanPredicted) {
  std::mt19937 rng(4);
  const auto simulate_change = [&] {
    return estimate_log_change(simulate_runs(rng, 12, 0.3, 1), simulate_runs(rng, 12, 0.3, 6),
                               "cupti", false);
  };
  EXPECT_GT(measure_coverage(0, simulate_change), 0.88);
}

TEST(TimeChangeTest, SwappingBeforeAndAfterOnlyNegatesChange) {
  std::mt19937 rng(6);
  for (int i = 0; i < 300; ++i) {
    const RunEstimates a = simulate_runs(rng, 10, 0.5, 1 + i % 6),
                       b = simulate_runs(rng, 11, 0.1, 1 + i % 5);
    const Estimate forward = estimate_log_change(a, b, "events", i % 2 == 0);
    const Estimate backward = estimate_log_change(b, a, "events", i % 2 == 0);
    ASSERT_NEAR(forward.value, -backward.value, 1e-12);
    ASSERT_NEAR(forward.compute_margin(), backward.compute_margin(), 1e-9);
    ASSERT_GT(forward.compute_margin(), 0);
  }
}

TEST(TimeChangeTest, PairingCancelsCommonDrift) {
  const RunEstimates before{{100}, {130}, {80}}, after{{105}, {136.5}, {84}};
  const Estimate paired = estimate_log_change(before, after, "cupti", true);
  EXPECT_NEAR(paired.value, std::log(1.05), 1e-12);
  EXPECT_LT(paired.compute_margin(), 0.01);
  EXPECT_GT(estimate_log_change(before, after, "cupti", false).compute_margin(), 0.2);
}

}  // namespace
}  // namespace kbench
