// Results go to standard output. Standard error receives messages, and one progress line that each
// message replaces.
#pragma once

#include <string_view>

#include "util/task.hpp"

namespace kbench {

// Writes to standard output. Throws MachineError if the write fails.
void print_output(std::string_view text);

// Writes a line to standard error.
void print_message(std::string_view text);

// The command line's EventSink. Progress is rate-limited, so a short command prints none. If
// standard error is not a terminal, it is printed as a line every few seconds.
void print_event(const Event& event);

}  // namespace kbench
