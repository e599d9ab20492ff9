#pragma once

#include "runtime/build_requests.hpp"

namespace kbench {

// One request for each module of the built-in `problems`, for the CPU and for `architectures`.
std::vector<BuildRequest> list_built_in_requests(const std::vector<Problem>& problems,
                                                 const Strings& architectures);

}  // namespace kbench
