// An Executor that runs in the test's process, for unit tests of verification and timing.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "build/builder.hpp"
#include "importers/catalog.hpp"
#include "runtime/build_requests.hpp"
#include "runtime/executor.hpp"
#include "util/paths.hpp"
#include "verify/launcher.hpp"
#include "worker/module.hpp"

namespace kbench {

// One launch of a vector_add variant. `a`, `b` and `c` point into the shared memory.
struct FakeLaunch {
  std::span<float> a, b, c;
  LaunchOptions options;
  std::size_t launch_index = 0;
  Measurement measurement{.events_us = 10, .span_us = 10};  // The executor returns this.
};

using FakeKernel = std::function<void(FakeLaunch&)>;

inline void write_vector_sum(FakeLaunch& launch) {
  for (std::size_t i = 0; i < launch.c.size(); ++i) launch.c[i] = launch.a[i] + launch.b[i];
}

class FakeExecutor final : public Executor {
 public:
  explicit FakeExecutor(FakeKernel kernel) : kernel_(std::move(kernel)) {}

  [[nodiscard]] bool is_on_gpu() const override { return false; }
  [[nodiscard]] bool uses_host_memory() const override { return true; }
  [[nodiscard]] Strings get_libraries() const override { return {}; }
  void stop() override { ++stop_count_; }

  Measurement launch(const Call& call, const SharedMemory& memory,
                     const LaunchOptions& options) override {
    const auto get_tensor = [&](std::size_t index) {
      const Operand& operand = call.operands.at(index);
      return std::span(reinterpret_cast<float*>(memory.data.get() + operand.offset),
                       operand.size_bytes / sizeof(float));
    };
    FakeLaunch fake_launch{get_tensor(0), get_tensor(1), get_tensor(2), options,
                           launch_options_.size()};
    launch_options_.push_back(options);
    kernel_(fake_launch);
    return fake_launch.measurement;
  }

  // The options of each launch so far, in order.
  [[nodiscard]] const std::vector<LaunchOptions>& get_launch_options() const {
    return launch_options_;
  }
  [[nodiscard]] int get_stop_count() const { return stop_count_; }

 private:
  FakeKernel kernel_;
  std::vector<LaunchOptions> launch_options_;
  int stop_count_ = 0;
};

struct FakeVariant {
  explicit FakeVariant(FakeKernel kernel, std::size_t memory_budget_bytes = SIZE_MAX)
      : executor(std::make_shared<FakeExecutor>(std::move(kernel))),
        launcher({executor, make_call}, memory_budget_bytes) {}

  static Call make_call(const Case& problem_case, const Layout& layout) {
    return {.operands = make_operands(problem_case.problem->entry_points[0], problem_case, layout)};
  }

  std::shared_ptr<FakeExecutor> executor;
  VariantLauncher launcher;
};

// Provides CPU buffers with a trial of vector_add loaded: 1000 normally distributed f32 elements.
class FakeExecutorFixture : public testing::Test {
 protected:
  FakeExecutorFixture() { buffers_.load(trial_); }

  std::unique_ptr<Device> device_ = open_cpu_device();
  Trial trial_ = make_trial();
  TrialBuffers buffers_{
      *device_, load_built_in_reference(*trial_.problem_case.problem), {trial_}, 1, 0};

 private:
  static Trial make_trial() {
    const Case problem_case = expand_cases(load_jobs("vector_add")[0])[0].with_overrides(
        {{"n", "1000"}, {"dtype", "f32"}});
    return {problem_case, find_by_name(problem_case.problem->families, "normal")};
  }

  static Reference load_built_in_reference(const Problem& problem) {
    const TempDirectory scratch_directory(get_cache_directory() / "scratch");
    Builder builder(scratch_directory.get_path(), {});
    const fs::path module = builder.start(make_reference_request(problem, {})).wait().path;
    return {module, find_entry(module.c_str(), kReferenceName)};
  }
};

}  // namespace kbench
