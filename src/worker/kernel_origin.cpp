#include "worker/kernel_origin.hpp"

#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <array>

#include "util/paths.hpp"
#include "util/text.hpp"

namespace kbench {
namespace {

bool starts_with_any(const std::string& text, std::initializer_list<const char*> prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](const char* prefix) { return text.starts_with(prefix); });
}

}  // namespace

bool is_launched_by_framework() {
  std::array<void*, 64> frames{};
  const int frame_count = backtrace(frames.data(), frames.size());
  for (int i = 0; i < frame_count; ++i) {
    Dl_info library{};
    if (dladdr(frames[i], &library) == 0) return false;
    const std::string name = fs::path(library.dli_fname).filename();
    if (starts_with_any(name, {"libkbench_worker.", "libcupti.", "libcuda.", "libcudart."}))
      continue;
    return starts_with_any(name, {"libtorch_cuda", "libcublas", "libcudnn", "libcufft", "libcurand",
                                  "libcusolver", "libcusparse", "libmagma"});
  }
  return false;
}

bool is_generated_by_inductor(const std::string& name) {
  const fs::path cache_directory = get_environment_variable("TORCHINDUCTOR_CACHE_DIR");
  return std::ranges::any_of(
      list_files_recursively(cache_directory, OnUnreadable::skip), [&](const fs::path& file) {
        if (file.extension() != ".py") return false;
        // Inductor also copies a user's own Triton kernels there, and marks them as user_autotune.
        const std::string source = read_file(file);
        return source.contains("def " + name + "(") && source.contains("@triton_heuristics.") &&
               !source.contains("@triton_heuristics.user_autotune");
      });
}

}  // namespace kbench
