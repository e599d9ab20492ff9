// Selects a job's variants: the built-in ones, the PyTorch baselines and the user's files.
#pragma once

#include <vector>

#include "problem/job.hpp"

namespace kbench {

// The options with which the user's files are compiled.
struct FileOptions {
  Strings flags;    // Each element is a part of a compiler's command line.
  Strings defines;  // NAME=VALUE,VALUE,...: each combination of values is a variant.
};

// The baselines torch-eager and torch-compile, or nothing if `problem` has no PyTorch form.
std::vector<Variant> list_torch_baselines(const Problem& problem);

// The variants that --variant can name: those of the config, then the PyTorch baselines.
std::vector<Variant> list_built_in_variants(const Problem& problem);

// Applies --variant and --torch to `job`. It ignores `names` that the job's problem lacks, because
// another problem of a suite or batch may have them.
void restrict_variants(Job& job, const Strings& names, bool with_torch);

// Throws UsageError if an element of `names` is neither "none" nor in `known_names`.
void require_known_variants(const Strings& names, const Strings& known_names);

std::vector<Variant> select_built_in_variants(const Job& job);

// The selected built-in variants, then the variants of the user's files, all with unique names.
std::vector<Variant> select_variants(const Job& job, const FileOptions& options);

}  // namespace kbench
