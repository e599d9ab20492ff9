// The binary interface through which kbench calls a compiled variant or reference. This header is
// compiled into every user's file, so it includes no standard header.
#pragma once

#include "type_table.hpp"

namespace kbench {

using Index = long long;

// One parameter of an entry point. If `pointer` is set, `type` is that of the pointee.
struct Parameter {
  Type type;
  bool pointer;
};

// One argument of a call. A callee that allocates an output itself replaces `data`.
struct Argument {
  void* data;
  Index integer;
  double real;
};

// A function of a module. `call` is null if the module does not define it.
struct Entry {
  int parameter_count;
  const Parameter* parameters;
  void (*call)(Argument* arguments);
};

}  // namespace kbench
