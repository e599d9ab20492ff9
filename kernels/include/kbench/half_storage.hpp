// Types that store 16-bit floats and convert them to and from double. Unlike half.hpp, this does
// not include Eigen, which would triple the time to compile a reference for the CPU.
#pragma once

#ifdef __CUDACC__
#include "half.hpp"

namespace kbench {
using F16Storage = f16;
using Bf16Storage = bf16;
}  // namespace kbench
#else
#include <bit>
#include <cmath>
#include <cstdint>

namespace kbench {

// Converts through float, for which the CPU has instructions.
struct F16Storage {
  explicit F16Storage(double source) : value(static_cast<_Float16>(static_cast<float>(source))) {}
  explicit operator double() const { return static_cast<float>(value); }

  _Float16 value;
};

// The upper 16 bits of a float, rounded to nearest even.
struct Bf16Storage {
  explicit Bf16Storage(double source) {
    const auto float_bits = std::bit_cast<std::uint32_t>(static_cast<float>(source));
    bits = std::isnan(source) ? 0x7fc0 : (float_bits + 0x7fff + (float_bits >> 16 & 1)) >> 16;
  }
  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

  std::uint16_t bits;
};

}  // namespace kbench
#endif
