// The hardware limit of a case. The probes in kernels/limits move the case's bytes and execute its
// flops, and are timed in the same rounds as its variants.
#pragma once

#include "runtime/variant_loader.hpp"

namespace kbench {

Variant make_memory_probe(bool on_gpu);

// The memory probe, and a probe for `unit` (Problem::compute_unit) unless that is empty. There are
// none if kbench cannot measure `unit` on `architecture`, since the memory limit alone would be too
// low.
std::vector<Variant> list_limit_probes(const std::string& unit, const std::string& architecture);

const VariantLoader& get_probe_loader();

// Whether `time_us` is so far below `limit_us` that it must be measured and verified again.
bool is_faster_than_limit(double time_us, double limit_us);

}  // namespace kbench
