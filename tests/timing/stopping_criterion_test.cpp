// Checks each stopping condition of docs/timing.md at its boundaries.
#include "timing/stopping_criterion.hpp"

#include <gtest/gtest.h>

#include "stats/estimate.hpp"

namespace kbench {
namespace {

class StoppingCriterionTest : public testing::Test {
 protected:
  // Returns times that alternate between `mean_us` minus and plus `deviation_us`.
  static std::vector<double> make_times_us(int sample_count, double mean_us, double deviation_us) {
    std::vector<double> times_us(sample_count);
    for (int i = 0; i < sample_count; ++i) {
      times_us[i] = mean_us + (i % 2 == 0 ? -deviation_us : deviation_us);
    }
    return times_us;
  }

  // Returns 20 times whose confidence interval is `mean_us` ± `margin_us`.
  static std::vector<double> make_times_with_margin(double mean_us, double margin_us) {
    const double margin_per_deviation =
        estimate_trimmed_mean(make_times_us(20, 0, 1)).compute_margin();
    return make_times_us(20, mean_us, margin_us / margin_per_deviation);
  }

  static bool stops_unconverged(int sample_count, const SamplingDurations& durations) {
    return should_stop_sampling(make_times_us(sample_count, 100, 50), true, durations);
  }
};

TEST_F(StoppingCriterionTest, ConvergenceNeedsTwentySamples) {
  EXPECT_FALSE(has_converged(make_times_us(19, 100, 0), true));
  EXPECT_TRUE(has_converged(make_times_us(20, 100, 0), true));
}

TEST_F(StoppingCriterionTest, RelativeMarginTargetIsHalfAPercentOnGpu) {
  EXPECT_TRUE(has_converged(make_times_with_margin(100, 0.499), true));
  EXPECT_FALSE(has_converged(make_times_with_margin(100, 0.501), true));
}

TEST_F(StoppingCriterionTest, RelativeMarginTargetIsFivePercentOnCpu) {
  EXPECT_TRUE(has_converged(make_times_with_margin(100, 4.99), false));
  EXPECT_FALSE(has_converged(make_times_with_margin(100, 5.01), false));
}

TEST_F(StoppingCriterionTest, AbsoluteMarginTargetAppliesToShortTimes) {
  EXPECT_TRUE(has_converged(make_times_with_margin(1, 0.0299), true));
  EXPECT_FALSE(has_converged(make_times_with_margin(1, 0.0301), true));
}

TEST_F(StoppingCriterionTest, NeverStopsBelowThreeSamples) {
  const SamplingDurations durations{.variant_s = 100, .elapsed_s = 200, .reference_s = 100};
  EXPECT_FALSE(stops_unconverged(0, durations));
  EXPECT_FALSE(stops_unconverged(2, durations));
  EXPECT_TRUE(stops_unconverged(3, durations));
}

TEST_F(StoppingCriterionTest, BelowTenSamplesStopsOnVariantTime) {
  for (const int sample_count : {3, 9}) {
    SCOPED_TRACE(sample_count);
    EXPECT_FALSE(stops_unconverged(sample_count, {.variant_s = 0.6, .elapsed_s = 0.7}));
    EXPECT_TRUE(stops_unconverged(sample_count, {.variant_s = 0.601, .elapsed_s = 0.7}));
  }
}

TEST_F(StoppingCriterionTest, BelowTenSamplesStopsOnReferenceTimeButNotOnElapsedTime) {
  for (const int sample_count : {3, 9}) {
    SCOPED_TRACE(sample_count);
    EXPECT_FALSE(stops_unconverged(sample_count, {.elapsed_s = 100, .reference_s = 3}));
    EXPECT_TRUE(stops_unconverged(sample_count, {.elapsed_s = 100, .reference_s = 3.001}));
  }
}

TEST_F(StoppingCriterionTest, FromTenSamplesStopsOnShorterVariantTime) {
  EXPECT_FALSE(stops_unconverged(10, {.variant_s = 0.15, .elapsed_s = 0.2}));
  EXPECT_TRUE(stops_unconverged(10, {.variant_s = 0.151, .elapsed_s = 0.2}));
  EXPECT_FALSE(stops_unconverged(9, {.variant_s = 0.151, .elapsed_s = 0.2}));
}

TEST_F(StoppingCriterionTest, FromTenSamplesStopsAfterOneElapsedSecond) {
  EXPECT_FALSE(stops_unconverged(10, {.elapsed_s = 1, .reference_s = 0.5}));
  EXPECT_TRUE(stops_unconverged(10, {.elapsed_s = 1.001, .reference_s = 0.5}));
}

TEST_F(StoppingCriterionTest, ElapsedLimitIsThreeSecondsIfReferenceTakesUnderTenPercent) {
  EXPECT_TRUE(stops_unconverged(10, {.elapsed_s = 2, .reference_s = 0.2}));
  EXPECT_FALSE(stops_unconverged(10, {.elapsed_s = 2, .reference_s = 0.199}));
  EXPECT_FALSE(stops_unconverged(10, {.elapsed_s = 3, .reference_s = 0.1}));
  EXPECT_TRUE(stops_unconverged(10, {.elapsed_s = 3.001, .reference_s = 0.1}));
}

TEST_F(StoppingCriterionTest, ConvergedVariantStopsAfter40Ms) {
  const SamplingDurations at_limit{.variant_s = 0.04, .elapsed_s = 0.1};
  const SamplingDurations above_limit{.variant_s = 0.041, .elapsed_s = 0.1};
  EXPECT_FALSE(should_stop_sampling(make_times_us(20, 100, 0), true, at_limit));
  EXPECT_TRUE(should_stop_sampling(make_times_us(20, 100, 0), true, above_limit));
  EXPECT_FALSE(should_stop_sampling(make_times_us(19, 100, 0), true, above_limit));
  EXPECT_FALSE(stops_unconverged(20, above_limit));
}

}  // namespace
}  // namespace kbench
