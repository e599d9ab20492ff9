// Generates a trial's inputs on the device.
#pragma once

#include <cstdint>

#include "device/device.hpp"
#include "problem/trials.hpp"

namespace kbench {

// The values depend only on `seed`, `tensor`, and the case, input family and iteration of `trial`.
void generate_input(Device& device, View destination, const Tensor& tensor, const Trial& trial,
                    std::uint64_t seed);

}  // namespace kbench
