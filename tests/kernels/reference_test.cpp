// Each reference is compiled for the CPU and for the GPU. Both builds must compute the same output.
#include "build/builder.hpp"
#include "importers/catalog.hpp"
#include "runtime/build_requests.hpp"
#include "support/workspace.hpp"
#include "util/paths.hpp"
#include "verify/trial_buffers.hpp"
#include "worker/module.hpp"

namespace kbench {
namespace {

std::vector<double> compute_expected_output(Device& device, const Trial& trial) {
  const TempDirectory scratch_directory(get_cache_directory() / "scratch");
  Builder builder(scratch_directory.get_path(), {});
  const fs::path module = builder
                              .start(make_reference_request(*trial.problem_case.problem,
                                                            device.get_info().get_architectures()))
                              .wait()
                              .path;
  TrialBuffers buffers(device, {module, find_entry(module.c_str(), kReferenceName)}, {trial}, 1, 0);
  buffers.load(trial);
  const View expected = buffers.get_expected(buffers.get_layout().tensors.back());
  return buffers.download(expected, 0, expected.count);
}

using GpuReferenceTest = GpuWorkspace;

TEST_F(GpuReferenceTest, GpuReferenceOutputMatchesCpuReferenceOutput) {
  const auto gpu = open_cuda_device(0);
  for (const std::string& name : list_problem_names()) {
    Case problem_case = expand_cases(load_jobs(name)[0])[0];
    for (Index size = 201; const Param& param : problem_case.problem->params) {
      if (param.kind == Param::Kind::size) problem_case.values[param.name] = size += 100;
    }
    // The uniform distribution generates bit-identical values on both devices.
    InputFamily family = problem_case.problem->families[0];
    for (auto& [tensor, distribution] : family.inputs)
      distribution.kind = Distribution::Kind::uniform;
    const Trial trial{problem_case, &family};
    EXPECT_THAT(compute_expected_output(*gpu, trial),
                testing::Pointwise(testing::DoubleNear(1e-10),
                                   compute_expected_output(*open_cpu_device(), trial)))
        << name;
  }
}

}  // namespace
}  // namespace kbench
