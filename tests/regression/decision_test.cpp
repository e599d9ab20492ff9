// Tests the regression gate's decision rule on seeded samples that simulate GPU timing noise.
#include "regression/decision.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "regression/comparison.hpp"
#include "result/synthetic.hpp"

namespace kbench {
namespace {

// All samples of one process share a random offset, and one sample in twenty is an outlier.
std::vector<double> generate_samples(std::mt19937& random, double time_us, double noise_us) {
  std::normal_distribution distribution(std::normal_distribution(time_us, noise_us)(random),
                                        std::hypot(0.06, 0.003 * time_us));
  std::vector<double> samples_us(30);
  for (double& sample_us : samples_us)
    sample_us = distribution(random) * (random() % 20 == 0 ? 1.5 : 1);
  return samples_us;
}

struct GateSimulation {
  double time_ratio;  // The new time divided by the old time.
  bool has_reruns;
  double noise_us = 0.05;  // The standard deviation between processes.
  std::vector<double> times_us{5, 6, 8, 12, 30, 60, 125, 400, 1000, 3000};
};

// Returns the fraction of comparisons that fail the gate in 200 simulated suites.
double simulate_failure_rate(const GateSimulation& simulation) {
  constexpr int kSuiteCount = 200;
  std::mt19937 random(1);
  const auto simulate_run = [&](int side, double time_us) {
    const double noise_us = std::hypot(simulation.noise_us, 0.002 * time_us);
    return SamplesByTimer{
        {"cupti",
         generate_samples(random, (side == 0 ? 1 : simulation.time_ratio) * time_us, noise_us)}};
  };
  double failure_count = 0;
  for (int suite = 0; suite < kSuiteCount; ++suite) {
    std::vector<Report> reports(2, make_report({}));
    for (const int side : {0, 1}) {
      for (const double time_us : simulation.times_us) {
        reports[side]
            .results.emplace_back(make_passing_result(std::to_string(time_us), time_us))
            .samples_us = simulate_run(side, time_us);
      }
    }
    for (bool is_conclusive = false; !is_conclusive;) {
      const Comparison comparison = compare_reports({reports.data(), 1}, {&reports[1], 1},
                                                    kDefaultThreshold, simulation.has_reruns);
      is_conclusive = true;
      for (const Change& change : comparison.changes) {
        if (!simulation.has_reruns || !needs_another_run(change.status, change.new_run_count))
          continue;
        is_conclusive = false;
        const auto i = change.new_result - reports[1].results.data();
        for (const int side : {0, 1})
          reports[side].results[i].rerun_samples_us.push_back(
              simulate_run(side, simulation.times_us[i]));
      }
      if (is_conclusive)
        failure_count += std::ranges::count_if(comparison.changes, &Change::is_failure);
    }
  }
  return failure_count / kSuiteCount / simulation.times_us.size();
}

TEST(GateDecisionTest, HasNoFalsePositiveInTwoThousandComparisons) {
  EXPECT_EQ(simulate_failure_rate({1, true}), 0);
  EXPECT_EQ(simulate_failure_rate({1, false}), 0);
}

TEST(GateDecisionTest, DetectsAFivePercentSlowdown) {
  EXPECT_GE(simulate_failure_rate({1.05, true}), 0.95);
  // Without reruns, 5% of a few microseconds is within the noise between processes.
  EXPECT_GE(simulate_failure_rate({1.05, false, 0.05, {10, 12, 30, 60, 125, 400, 1000, 3000}}),
            0.95);
}

TEST(GateDecisionTest, NeverFailsASpeedup) { EXPECT_EQ(simulate_failure_rate({0.9, false}), 0); }

TEST(GateDecisionTest, RerunsReduceFalsePositivesForNoisyKernel) {
  EXPECT_GT(simulate_failure_rate({1, false, 0.17, {12}}), 0.03);
  EXPECT_LE(simulate_failure_rate({1, true, 0.17, {12}}), 0.005);
  EXPECT_GT(simulate_failure_rate({1.05, true, 0.17, {12}}), 0.85);
}

Decision classify_percent_change(double change_percent, double error_percent,
                                 std::size_t comparison_count = 1) {
  return classify_change({std::log1p(change_percent / 100), error_percent / 100, 1000},
                         kDefaultThreshold, comparison_count);
}

TEST(GateDecisionTest, ClassifiesSlowerFasterSameAndInconclusive) {
  EXPECT_EQ(classify_percent_change(4, 0.5).status, ChangeStatus::slower);
  EXPECT_EQ(classify_percent_change(-4, 0.5).status, ChangeStatus::faster);
  EXPECT_EQ(classify_percent_change(1.5, 0.5).status, ChangeStatus::same);
  EXPECT_EQ(classify_percent_change(2.5, 0.5).status, ChangeStatus::inconclusive);
  EXPECT_EQ(classify_percent_change(4, 3).status, ChangeStatus::inconclusive);
}

TEST(GateDecisionTest, InconclusiveFailsOnlyAboveTwiceTheThreshold) {
  EXPECT_FALSE(classify_percent_change(5.9, 10).is_failure);
  EXPECT_TRUE(classify_percent_change(6.1, 10).is_failure);
  EXPECT_FALSE(classify_percent_change(-15, 10).is_failure);
}

TEST(GateDecisionTest, MoreComparisonsRequireHigherConfidence) {
  EXPECT_EQ(classify_percent_change(4, 1.5, 1).status, ChangeStatus::slower);
  EXPECT_EQ(classify_percent_change(4, 1.5, 100).status, ChangeStatus::inconclusive);
}

}  // namespace
}  // namespace kbench
