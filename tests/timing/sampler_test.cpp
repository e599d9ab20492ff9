// The number of rounds depends on the clock, so these tests rely only on its minimum: three warm-up
// rounds and three timed rounds.
#include "timing/sampler.hpp"

#include <algorithm>
#include <set>

#include "support/fake_executor.hpp"

namespace kbench {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

class SamplerTest : public FakeExecutorFixture {
 protected:
  static constexpr std::size_t kWarmUpCount = 3;
  static constexpr std::size_t kMinTimedCount = 3;

  std::vector<TimingSamples> run_sampler(const std::vector<TimingRequest>& requests) {
    Sampler sampler(buffers_, {trial_}, false, 1, [] { return 0; });
    return sampler.sample(requests, [this](std::size_t index, const Failure& failure) {
      failure_causes_.emplace_back(index, failure.cause);
    });
  }

  // The request index and the cause of each reported failure.
  std::vector<std::pair<std::size_t, std::string>> failure_causes_;
};

TEST_F(SamplerTest, CrashedVariantIsReportedOnceAndDroppedWhileOthersContinue) {
  FakeVariant correct_variant(write_vector_sum);
  FakeVariant crashing_variant([](FakeLaunch& launch) {
    if (launch.launch_index > kWarmUpCount) throw Failure(Verdict::crash, "signal", "SIGSEGV");
    write_vector_sum(launch);
  });
  const auto timings = run_sampler({{&correct_variant.launcher}, {&crashing_variant.launcher}});
  EXPECT_THAT(failure_causes_, ElementsAre(Pair(1U, "signal")));
  EXPECT_EQ(crashing_variant.executor->get_launch_options().size(), kWarmUpCount + 2);
  EXPECT_GE(timings[0].samples.size(), kMinTimedCount);
}

TEST_F(SamplerTest, OutputIsCheckedAfterWarmUp) {
  FakeVariant variant([](FakeLaunch& launch) {
    write_vector_sum(launch);
    if (launch.launch_index >= kWarmUpCount) launch.c[0] += 1;
  });
  const auto timings = run_sampler({{&variant.launcher}});
  EXPECT_THAT(failure_causes_, ElementsAre(Pair(0U, "mismatch")));
  EXPECT_TRUE(timings[0].samples.empty());
}

TEST_F(SamplerTest, ProbeOutputIsNotChecked) {
  FakeVariant probe([](FakeLaunch& /*launch*/) {});
  const auto timings = run_sampler({{.launcher = &probe.launcher, .is_probe = true}});
  EXPECT_THAT(failure_causes_, IsEmpty());
  EXPECT_GE(timings[0].samples.size(), kMinTimedCount);
}

TEST_F(SamplerTest, CallLongerThan20MsSkipsWarmUpAndSpotChecks) {
  FakeVariant short_variant(write_vector_sum);
  FakeVariant long_variant(write_vector_sum);
  const auto timings =
      run_sampler({{.launcher = &short_variant.launcher, .expected_wall_us = 20'000},
                   {.launcher = &long_variant.launcher, .expected_wall_us = 20'001}});
  EXPECT_THAT(failure_causes_, IsEmpty());
  EXPECT_EQ(timings[0].warm_up_samples.size(), kWarmUpCount);
  EXPECT_TRUE(timings[1].warm_up_samples.empty());
  EXPECT_GE(timings[1].samples.size(), kMinTimedCount);
  EXPECT_EQ(long_variant.executor->get_launch_options().size(), timings[1].samples.size());
}

TEST_F(SamplerTest, OnlyFirstTimedSampleListsKernels) {
  FakeVariant variant([](FakeLaunch& launch) {
    write_vector_sum(launch);
    if (launch.options.list_kernels) launch.measurement.kernels.push_back({"add_kernel"});
  });
  const auto timings = run_sampler({{&variant.launcher}});
  ASSERT_GE(timings[0].samples.size(), kMinTimedCount);
  EXPECT_EQ(timings[0].samples[0].kernels.size(), 1U);
  EXPECT_EQ(
      std::ranges::count_if(variant.executor->get_launch_options(), &LaunchOptions::list_kernels),
      1);
}

TEST_F(SamplerTest, BlockTimeoutIsZeroInWarmUpAndThenGrowsWithOperationCount) {
  FakeVariant variant([](FakeLaunch& launch) {
    write_vector_sum(launch);
    launch.measurement.operation_count = 4;
  });
  run_sampler({{&variant.launcher}});
  const std::vector<LaunchOptions>& launch_options = variant.executor->get_launch_options();
  ASSERT_GE(launch_options.size(), kWarmUpCount + kMinTimedCount);
  for (std::size_t i = 0; i < launch_options.size(); ++i) {
    EXPECT_DOUBLE_EQ(launch_options[i].block_timeout_us, i < kWarmUpCount ? 0 : 500 + 4 * 25) << i;
  }
}

TEST_F(SamplerTest, EachRoundHasNewInputs) {
  std::set<std::vector<float>> distinct_inputs;
  FakeVariant variant([&](FakeLaunch& launch) {
    write_vector_sum(launch);
    distinct_inputs.emplace(launch.a.begin(), launch.a.end());
  });
  run_sampler({{&variant.launcher}});
  EXPECT_EQ(distinct_inputs.size(), variant.executor->get_launch_options().size());
}

TEST_F(SamplerTest, ZeroSpanIsNoDeviceWork) {
  FakeVariant variant([](FakeLaunch& launch) {
    write_vector_sum(launch);
    launch.measurement.span_us = 0;
  });
  run_sampler({{&variant.launcher}});
  EXPECT_THAT(failure_causes_, ElementsAre(Pair(0U, "no-device-work")));
}

}  // namespace
}  // namespace kbench
