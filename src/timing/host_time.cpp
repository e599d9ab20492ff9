#include "timing/host_time.hpp"

#include <algorithm>
#include <vector>

namespace kbench {
namespace {

// This also covers copying a returned tensor, which takes about as long as the trusted call.
constexpr double kMaxOverheadFactor = 2;

double compute_median(std::span<const Measurement> samples, double Measurement::* field) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), field);
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

}  // namespace

double estimate_wall_us(std::span<const Measurement> samples) {
  return compute_median(samples, &Measurement::wall_us);
}

double estimate_host_us(std::span<const Measurement> samples,
                        std::span<const Measurement> trusted_samples) {
  const double wall_us = estimate_wall_us(samples);
  if (trusted_samples.empty()) return wall_us;
  // The minimum is used, because host load can only lengthen a round trip.
  const double round_trip_us =
      std::ranges::min_element(samples, {}, &Measurement::round_trip_us)->round_trip_us;
  const double max_overhead_us =
      kMaxOverheadFactor * compute_median(trusted_samples, &Measurement::round_trip_us);
  return std::max(wall_us, round_trip_us - max_overhead_us);
}

}  // namespace kbench
