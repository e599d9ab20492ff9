#include "worker/module.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace kbench {

Entry find_entry(const char* module, const char* name) {
  void* library = dlopen(module, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  void* get_entry = dlsym(library, (std::string("kbench_entry_") + name).c_str());
  return get_entry == nullptr ? Entry{} : reinterpret_cast<Entry (*)()>(get_entry)();
}

}  // namespace kbench
