// Counter-based random number generation for input tensors, on the CPU and on the GPU.
#pragma once

#include <cmath>
#include <cstdint>
#include <kbench/portable.hpp>

#include "device/staging.hpp"

namespace kbench {
inline namespace KBENCH_TARGET {

// Returns SplitMix64 at position `i` of the sequence that `seed` and `stream` select.
KBENCH_FN inline std::uint64_t generate_random_bits(std::uint64_t seed, std::uint64_t stream,
                                                    Index i) {
  std::uint64_t bits = seed + ((stream << 56) + static_cast<std::uint64_t>(i)) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// Returns a uniform value in [0, 1).
KBENCH_FN inline double generate_uniform(std::uint64_t seed, std::uint64_t stream, Index i) {
  return static_cast<double>(static_cast<Index>(generate_random_bits(seed, stream, i) >> 11)) *
         0x1p-53;
}

// Returns a standard normal value. The Box-Muller transform runs in f32, which is fast on any GPU,
// and the last factor randomizes the low bits of the double's mantissa.
KBENCH_FN inline double generate_normal(std::uint64_t seed, Index i) {
  const std::uint64_t bits = generate_random_bits(seed, 0, i);
  const float radius = sqrtf(-2 * logf(static_cast<float>((bits >> 40) + 1) * 0x1p-24F));
  const float angle = static_cast<float>(bits & 0xffffff) * (6.2831853F * 0x1p-24F);
  return radius * cosf(angle) * (1 + static_cast<double>(bits >> 24 & 0xffff) * 0x1p-40);
}

KBENCH_FN inline double generate_element(const RandomFillParams& params, Type type, Index i) {
  if (i == params.spike_index) return params.spike_value;
  if (params.spike_fraction > 0 && generate_uniform(params.seed, 1, i) < params.spike_fraction)
    return params.spike_value;
  if (params.nonzero_fraction < 1 && generate_uniform(params.seed, 2, i) >= params.nonzero_fraction)
    return 0;
  double value = params.scale * (params.kind == RandomFillParams::Kind::normal
                                     ? generate_normal(params.seed, i)
                                     : generate_uniform(params.seed, 0, i));
  value = params.offset + (params.kind == RandomFillParams::Kind::integers ? floor(value) : value);
  if (params.octaves > 0 || params.row_octaves > 0) {
    value *= exp2(params.octaves * (2 * generate_uniform(params.seed, 3, i) - 1) +
                  params.row_octaves *
                      (2 * generate_uniform(params.seed, 4, i / params.row_length) - 1));
  }
  const double max_value = get_float_format(type).largest;
  return fabs(value) > max_value ? copysign(max_value, value) : value;
}

}  // namespace KBENCH_TARGET
}  // namespace kbench
