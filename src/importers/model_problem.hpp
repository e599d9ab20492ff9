// Imports a file in KernelBench format, which defines Model, get_inputs and get_init_inputs.
#pragma once

#include "problem/job.hpp"

namespace kbench {

// Returns a problem whose parameters are the numeric constants of `file`. Its tensors depend on the
// parameters through arbitrary code, so it has no tensors until expand_model_jobs() adds them.
Problem read_model_problem(const fs::path& file, const std::string& python_name);

// Replaces each job on a model by one job for each of its cases, whose problem has that case's
// tensors. Runs the file in a sandbox. Throws UsageError if the file is not a problem.
std::vector<Job> expand_model_jobs(const std::vector<Job>& jobs, const std::string& python_name);

}  // namespace kbench
