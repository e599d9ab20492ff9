// Builds modules asynchronously in the sandbox, running one build per CPU.
#pragma once

#include <future>
#include <semaphore>
#include <stop_token>

#include "build/cache.hpp"
#include "build/steps.hpp"

namespace kbench {

inline constexpr double kBuildTimeoutS = 600;

struct BuildCounts {
  std::atomic<int> started = 0, finished = 0;
};

struct Build {
  // The directory that will contain the module. A worker can be granted access to it at once.
  fs::path directory;
  std::shared_future<Module> module_future;
  std::shared_ptr<const BuildCounts> counts;  // The progress of the Builder that started it.

  // Returns a finished build of the existing `module`.
  static Build from_module(const Module& module);

  [[nodiscard]] bool is_done() const;
  // Waits for the module, emitting progress. Throws MachineError if the build could not be run.
  [[nodiscard]] const Module& wait() const;
};

class Builder {
 public:
  // Builds run below `scratch_directory`, and cannot read `hidden_paths`.
  Builder(fs::path scratch_directory, Paths hidden_paths);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  // Starts building `request`, unless there is a prebuilt or cached module, or an earlier build of
  // an equal request, whose input files are unchanged.
  Build start(const BuildRequest& request);

  void wait_for_all() const;

 private:
  struct MemoizedBuild {
    Build build;
    fs::file_time_type start_time;

    // Returns whether `build` reflects the current input files of `build_spec`.
    [[nodiscard]] bool is_up_to_date(const BuildSpec& build_spec) const;
  };

  Module compile(const BuildSpec& build_spec, const BuildSteps& steps, const fs::path& entry);

  fs::path scratch_directory_;
  Paths hidden_paths_;
  std::counting_semaphore<> idle_cpus_;
  std::shared_ptr<BuildCounts> counts_ = std::make_shared<BuildCounts>();
  std::stop_source stop_;
  std::atomic<bool> has_stored_module_ = false;
  std::map<fs::path, MemoizedBuild> builds_;  // The latest build of each cache entry.
  std::vector<Build> superseded_builds_;      // These may still be running.
};

// Builds the built-in `requests` into the installation, and removes its other prebuilt modules.
void prebuild_modules(const std::vector<BuildRequest>& requests);

}  // namespace kbench
