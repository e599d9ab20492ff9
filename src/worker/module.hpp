// Loads built modules: built-in references in the judge, and all others in a worker.
#pragma once

#include <kbench/abi.hpp>
#include <string>

namespace kbench {

// Loads `module`, which is never unloaded, and returns its exported function `name`. The result has
// a null `call` if there is no such function. Throws std::runtime_error if loading fails.
Entry find_entry(const char* module, const char* name);

}  // namespace kbench
