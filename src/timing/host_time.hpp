// The host latency of one call, with a lower bound from the judge's clock, which the worker cannot
// manipulate.
#pragma once

#include <span>

#include "device/measurement.hpp"

namespace kbench {

// The median `wall_us` of `samples`, as the worker reported it.
double estimate_wall_us(std::span<const Measurement> samples);

// Returns the judge's round-trip time minus the overhead outside the call that the worker reports.
// That overhead is capped at twice the round-trip time of `trusted_samples`, which a worker without
// user code measured on the same tensors. There is no cap if `trusted_samples` is empty.
double estimate_host_us(std::span<const Measurement> samples,
                        std::span<const Measurement> trusted_samples);

}  // namespace kbench
