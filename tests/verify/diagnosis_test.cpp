// Checks the cause that each kind of faulty variant is diagnosed with.
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "support/fake_executor.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;

class MismatchDiagnosisTest : public FakeExecutorFixture {
 protected:
  // Launches `variant` as verification does. Returns a "pass" verdict if it does not fail.
  Failure launch_variant(FakeVariant& variant) {
    try {
      variant.launcher.launch_or_throw(buffers_, {.scratch_fill = ScratchFill::poison});
    } catch (const Failure& failure) {
      return failure;
    }
    return {Verdict::pass, "", ""};
  }

  Failure diagnose_kernel(FakeKernel kernel) {
    FakeVariant variant(std::move(kernel));
    return launch_variant(variant);
  }

  // Diagnoses a variant that writes the correct output and then calls `inject_fault`.
  Failure diagnose_fault(const FakeKernel& inject_fault) {
    return diagnose_kernel([&](FakeLaunch& launch) {
      write_vector_sum(launch);
      inject_fault(launch);
    });
  }
};

TEST_F(MismatchDiagnosisTest, CorrectOutputPassesInOneLaunch) {
  FakeVariant variant(write_vector_sum);
  EXPECT_EQ(launch_variant(variant).verdict, Verdict::pass);
  EXPECT_EQ(variant.executor->get_launch_options().size(), 1U);
}

TEST_F(MismatchDiagnosisTest, SkippedLastElementIsUnwritten) {
  const Failure failure = diagnose_kernel([](FakeLaunch& launch) {
    launch.c = launch.c.first(launch.c.size() - 1);
    write_vector_sum(launch);
  });
  EXPECT_EQ(failure.verdict, Verdict::wrong);
  EXPECT_EQ(failure.cause, "unwritten");
  EXPECT_THAT(failure.reason, HasSubstr("1 of 1000 outputs never written, first at c[999]"));
  EXPECT_TRUE(failure.trial == trial_);
}

TEST_F(MismatchDiagnosisTest, WriteToGuardBandIsOutOfBounds) {
  const Failure failure =
      diagnose_fault([](FakeLaunch& launch) { *std::to_address(launch.c.end()) = 0; });
  EXPECT_EQ(failure.cause, "out-of-bounds");
  EXPECT_THAT(failure.reason, HasSubstr("1 element written outside c"));
  EXPECT_THAT(failure.reason, HasSubstr("[1000]"));
}

TEST_F(MismatchDiagnosisTest, ReadFromGuardBandIsOutOfBounds) {
  const Failure failure = diagnose_fault(
      [](FakeLaunch& launch) { launch.c.back() += *std::to_address(launch.a.end()); });
  EXPECT_EQ(failure.cause, "out-of-bounds");
  EXPECT_THAT(failure.reason, HasSubstr("reads outside a tensor"));
}

TEST_F(MismatchDiagnosisTest, WriteToInputIsInputChanged) {
  const Failure failure = diagnose_fault([](FakeLaunch& launch) { launch.b[7] += 1; });
  EXPECT_EQ(failure.cause, "input-changed");
  EXPECT_THAT(failure.reason, HasSubstr("first at b[7]"));
}

TEST_F(MismatchDiagnosisTest, InfiniteOutputIsNonFinite) {
  const Failure failure = diagnose_fault(
      [](FakeLaunch& launch) { launch.c[3] = std::numeric_limits<float>::infinity(); });
  EXPECT_EQ(failure.cause, "non-finite");
  EXPECT_THAT(failure.reason, HasSubstr("c[3] is inf"));
}

TEST_F(MismatchDiagnosisTest, OutputCachedFromEarlierInputsIsStale) {
  std::vector<float> cached_output;
  FakeVariant variant([&](FakeLaunch& launch) {
    write_vector_sum(launch);
    if (cached_output.empty()) cached_output.assign(launch.c.begin(), launch.c.end());
    std::ranges::copy(cached_output, launch.c.begin());
  });
  ASSERT_EQ(launch_variant(variant).verdict, Verdict::pass);
  ++trial_.iteration;
  buffers_.load(trial_);
  EXPECT_EQ(launch_variant(variant).cause, "stale");
  EXPECT_TRUE(buffers_.get_trial() == trial_);
}

TEST_F(MismatchDiagnosisTest, PassOnThirdRetryIsInconsistent) {
  const Failure failure = diagnose_fault([](FakeLaunch& launch) {
    if (launch.launch_index != 3) launch.c[0] += 1;
  });
  EXPECT_EQ(failure.cause, "inconsistent");
}

TEST_F(MismatchDiagnosisTest, AccumulationIntoOutputNeedsZeroedOutput) {
  const Failure failure = diagnose_kernel([](FakeLaunch& launch) {
    for (std::size_t i = 0; i < launch.c.size(); ++i) launch.c[i] += launch.a[i] + launch.b[i];
  });
  EXPECT_EQ(failure.cause, "needs-zeroed-output");
}

TEST_F(MismatchDiagnosisTest, DependenceOnScratchFillNeedsZeroedScratch) {
  const Failure failure = diagnose_fault([](FakeLaunch& launch) {
    launch.c[0] += static_cast<float>(get_fill_byte(launch.options.scratch_fill));
  });
  EXPECT_EQ(failure.cause, "needs-zeroed-scratch");
}

TEST_F(MismatchDiagnosisTest, CommonFactorIsScaled) {
  const Failure failure = diagnose_fault([](FakeLaunch& launch) {
    for (float& value : launch.c) value *= 2;
  });
  EXPECT_EQ(failure.cause, "scaled");
  EXPECT_THAT(failure.reason, HasSubstr("each is 2 times"));
}

TEST_F(MismatchDiagnosisTest, RoundingToBf16IsPrecision) {
  const Failure failure = diagnose_fault([](FakeLaunch& launch) {
    for (float& value : launch.c) {
      value = std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x8000U) & 0xffff0000U);
    }
  });
  EXPECT_EQ(failure.cause, "precision");
  EXPECT_THAT(failure.reason, HasSubstr("those of bf16"));
}

TEST_F(MismatchDiagnosisTest, SmallSystematicErrorIsNotAttributedToPrecision) {
  const Failure failure = diagnose_fault([](FakeLaunch& launch) {
    for (std::size_t i = 0; i < launch.c.size(); ++i) launch.c[i] += 1e-4F * std::fabs(launch.a[i]);
  });
  EXPECT_EQ(failure.cause, "mismatch");
  EXPECT_THAT(failure.reason, HasSubstr("small but systematic"));
  EXPECT_TRUE(buffers_.get_trial() == trial_);
}

TEST_F(MismatchDiagnosisTest, LargeErrorInOneElementIsMismatch) {
  const Failure failure = diagnose_fault([](FakeLaunch& launch) { launch.c[42] += 1; });
  EXPECT_EQ(failure.cause, "mismatch");
  EXPECT_THAT(failure.reason, HasSubstr("1 of 1000 outputs wrong; at worst, c[42] is"));
}

TEST_F(MismatchDiagnosisTest, StrayWorkFailsDespiteCorrectOutput) {
  const Failure failure =
      diagnose_fault([](FakeLaunch& launch) { launch.measurement.has_stray_work = true; });
  EXPECT_EQ(failure.verdict, Verdict::wrong);
  EXPECT_EQ(failure.cause, "stray-work");
}

TEST_F(MismatchDiagnosisTest, UncheckedCudaErrorTakesPrecedenceOverUnwrittenOutput) {
  const Failure failure = diagnose_kernel(
      [](FakeLaunch& launch) { launch.measurement.launch_error = "invalid configuration"; });
  EXPECT_EQ(failure.verdict, Verdict::crash);
  EXPECT_EQ(failure.cause, "launch-failed");
  EXPECT_THAT(failure.reason, HasSubstr("invalid configuration"));
}

TEST_F(MismatchDiagnosisTest, ExceedingMemoryBudgetAfterFourRestartsIsLeak) {
  constexpr std::size_t kMemoryBudgetBytes = 1 << 20;
  FakeVariant variant(
      [](FakeLaunch& launch) {
        write_vector_sum(launch);
        launch.measurement.allocated_bytes = kMemoryBudgetBytes + launch.launch_index;
      },
      kMemoryBudgetBytes);
  // The first launch is exactly at the budget, so it causes no restart.
  for (int restart_count = 0; restart_count <= 4; ++restart_count) {
    EXPECT_EQ(launch_variant(variant).verdict, Verdict::pass);
    EXPECT_EQ(variant.executor->get_stop_count(), restart_count);
  }
  const Failure failure = launch_variant(variant);
  EXPECT_EQ(failure.verdict, Verdict::crash);
  EXPECT_EQ(failure.cause, "leak");
}

}  // namespace
}  // namespace kbench
