// The worker's request loop, as a library with a C interface, so that any host program can run it.
#pragma once

#include <kbench/abi.hpp>

// Handles requests until the judge closes the socket. `ordinal` is the GPU's ordinal, or -1 for the
// CPU. `resolve_entry` looks up each function that the judge names; if it is null, functions are
// loaded from modules that kbench built.
extern "C" __attribute__((visibility("default"))) int kbench_serve(
    int ordinal, bool is_under_tool,
    void (*resolve_entry)(const char* module, const char* name, kbench::Entry* entry));

// Makes the current call fail with `cause` and `reason` after it returns. This is for called
// functions that cannot throw a C++ exception.
extern "C" __attribute__((visibility("default"))) void kbench_fail(const char* cause,
                                                                   const char* reason);
