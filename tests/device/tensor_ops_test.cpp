#include <algorithm>
#include <cmath>
#include <kbench/elements.hpp>
#include <numeric>
#include <random>

#include "device/device.hpp"
#include "device/nvml.hpp"
#include "runtime/layout.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

// One tensor with its guard bands, on the CPU, whose expected value at index i is i + 1.
class VerifyTensorTest : public testing::TestWithParam<std::tuple<Type, Fill>> {
 protected:
  static constexpr Index kCount = 100;

  void SetUp() override {
    const auto [type, fill] = GetParam();
    std::iota(values_.begin(), values_.end(), 1);
    const View expected{values_.data(), get_expected_type(type), kCount};
    device_->convert(expected, {values_.data(), Type::f64, kCount});
    staged_ = {{memory_.data() + kGuardBytes, type, kCount},
               nullptr,
               {expected, tolerances_.data()},
               get_fill_bits(fill, type, 0),
               get_fill_bits(fill, type, 0)};
    device_->stage_tensor(staged_);
  }

  void write_expected_prefix(Index count) const {
    for (Index i = 0; i < count; ++i) store(staged_.tensor, i, load(staged_.expected.values, i));
  }

  std::unique_ptr<Device> device_ = open_cpu_device();
  std::vector<std::byte> memory_{2 * kGuardBytes + 8 * kCount};
  std::vector<double> values_ = std::vector<double>(kCount);
  std::vector<std::uint16_t> tolerances_ = std::vector<std::uint16_t>(kCount, pack_tolerance(0.25));
  StagedTensor staged_{};
};

TEST_P(VerifyTensorTest, AcceptsExpectedOutput) {
  write_expected_prefix(kCount);
  EXPECT_TRUE(device_->verify_tensor(staged_).is_ok());
}

TEST_P(VerifyTensorTest, ReportsUnwrittenElement) {
  write_expected_prefix(kCount - 1);
  const ComparisonStats stats = device_->verify_tensor(staged_);
  EXPECT_EQ(stats.unwritten.count, 1);
  EXPECT_EQ(stats.unwritten.first_index, kCount - 1);
}

TEST_P(VerifyTensorTest, ReportsElementWithLargestError) {
  write_expected_prefix(kCount);
  store(staged_.tensor, 3, 5);
  store(staged_.tensor, 9, 20);
  const ComparisonStats stats = device_->verify_tensor(staged_);
  EXPECT_EQ(stats.wrong.count, 2);
  EXPECT_EQ(stats.worst_index, 9);
  EXPECT_EQ(stats.max_abs_diff, 10);
}

TEST_P(VerifyTensorTest, DetectsWriteToEitherGuardBand) {
  write_expected_prefix(kCount);
  store(staged_.tensor, kCount, 0);
  EXPECT_EQ(device_->verify_tensor(staged_).guard_writes.first_index, kCount);
  store(staged_.tensor, -1, 0);
  EXPECT_EQ(device_->verify_tensor(staged_).guard_writes.first_index, -1);
}

TEST_P(VerifyTensorTest, RejectsNanAndPoisonValues) {
  ASSERT_EQ(device_->verify_tensor(staged_).unwritten.count, kCount);
  if (!is_float(staged_.tensor.type)) return;
  values_[kCount - 1] = NAN;
  write_expected_prefix(kCount - 1);
  store(staged_.tensor, 0, NAN);
  const ComparisonStats stats = device_->verify_tensor(staged_);
  EXPECT_EQ(stats.non_finite.count, 1);
  EXPECT_EQ(stats.unwritten.count, 1);
}

INSTANTIATE_TEST_SUITE_P(
    Types, VerifyTensorTest,
    testing::Combine(testing::Values(Type::f32, Type::f16, Type::bf16, Type::f64, Type::i32),
                     testing::Values(Fill::nan, Fill::huge, Fill::negative_huge)),
    [](const auto& info) { return std::to_string(info.index); });

TEST(UlpTest, EqualsSpacingOfAdjacentValues) {
  std::mt19937 random(3);
  for (int i = 0; i < 10'000; ++i) {
    const float value = std::ldexp(1 + static_cast<float>(random() % 1000) / 1000,
                                   static_cast<int>(random() % 270) - 145);
    ASSERT_EQ(ulp(Type::f32, value), std::nextafter(value, INFINITY) - value) << value;
  }
  EXPECT_EQ(ulp(Type::f16, 1e-6), 0x1p-24);
  EXPECT_EQ(ulp(Type::bf16, -1), 0x1p-7);
}

TEST(PackToleranceTest, RoundsUpByAtMostOnePartIn32) {
  std::mt19937 random(4);
  for (int i = 0; i < 10'000; ++i) {
    const double tolerance = std::exp(std::uniform_real_distribution(-600.0, 600.0)(random));
    const double stored = unpack_tolerance(pack_tolerance(tolerance));
    ASSERT_GE(stored, tolerance);
    ASSERT_LE(stored, tolerance * 33 / 32);
  }
}

std::vector<double> generate_values(const RandomFillParams& params) {
  std::vector<double> values(200'000);
  open_cpu_device()->fill_random({values.data(), Type::f64, std::ssize(values)}, params);
  return values;
}

TEST(FillRandomTest, HasRequestedMomentsAndIsDeterminedBySeed) {
  RandomFillParams params{RandomFillParams::Kind::normal, 3, 2};
  const std::vector<double> values = generate_values(params);
  const auto count = static_cast<double>(values.size());
  EXPECT_NEAR(std::reduce(values.begin(), values.end()) / count, 3, 0.02);
  EXPECT_NEAR(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / count, 13,
              0.1);
  EXPECT_EQ(generate_values(params), values);
  params.seed = 1;
  EXPECT_NE(generate_values(params)[0], values[0]);
}

TEST(FillRandomTest, GeneratesSparseIntegersWithSpike) {
  RandomFillParams params{RandomFillParams::Kind::integers, 1, 3};
  params.nonzero_fraction = 0.01;
  params.spike_value = 99;
  params.spike_index = 7;
  const std::vector<double> values = generate_values(params);
  EXPECT_EQ(values[7], 99);
  EXPECT_EQ(std::set(values.begin(), values.end()), (std::set<double>{0, 1, 2, 3, 99}));
  EXPECT_NEAR(std::ranges::count(values, 0), 198'000, 200);
}

TEST(ThrottleReasonsTest, NamesPowerAndThermalReasonsButNotIdle) {
  EXPECT_THAT(decode_throttle_reasons(0x01), testing::IsEmpty());
  EXPECT_THAT(decode_throttle_reasons(0x04 | 0x20),
              testing::ElementsAre("its power limit", "its thermal limit"));
}

}  // namespace
}  // namespace kbench
