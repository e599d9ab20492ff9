#include "engine/identity.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>

#include "result/ranking.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

// Adds the files that `worker` opened. Omits kbench's own ABI headers, which every module reads, so
// that a program keeps its fingerprint from one release to the next.
Dependencies complete_dependencies(Dependencies dependencies, const Worker* worker) {
  for (const Dependency& file : worker != nullptr ? worker->hash_opened_files() : Dependencies{}) {
    if (!std::ranges::contains(dependencies, file.path, &Dependency::path))
      dependencies.push_back(file);
  }
  const fs::path abi_directory = get_data_directory() / "kernels/include";
  std::erase_if(dependencies,
                [&](const Dependency& file) { return is_within(file.path, abi_directory); });
  return dependencies;
}

// The other identifying fields of `result` must be set.
void add_fingerprint(Result& result, const CaseOutcome& outcome, const VariantOutcome& variant) {
  result.reference_dependencies = complete_dependencies(outcome.reference_dependencies,
                                                        outcome.pending->reference.worker.get());
  if (variant.dependencies.empty()) return;
  const BuildSpec& build_spec = variant.pending->variant.build_spec;
  result.dependencies = complete_dependencies(variant.dependencies, variant.pending->worker.get());
  Strings settings{result.problem_hash, compute_fingerprint("", result.reference_dependencies),
                   get_extension(build_spec.sources[0]), describe_settings(result)};
  boost::push_back(settings, result.flags);
  boost::push_back(settings, build_spec.libraries);
  result.fingerprint = compute_fingerprint(join(settings, "\n"), result.dependencies);
}

// A shipped file is shown relative to the data directory, and a user's to the current directory.
fs::path get_display_path(const BuildSpec& build_spec, const fs::path& source) {
  if (build_spec.is_built_in || is_within(source, get_data_directory())) {
    return fs::proximate(source, source.parent_path() / "../..");
  }
  return build_spec.get_unresolved_path(source).lexically_normal().lexically_proximate(
      fs::current_path());
}

void describe_case(Result& result, const Case& timed_case) {
  result.problem = timed_case.problem->name;
  result.problem_hash = timed_case.problem->hash;
  for (const Param& param : timed_case.problem->params) {
    result.params.emplace_back(param.name, timed_case.values.at(param.name));
  }
  result.bytes =
      timed_case.count_bytes(&Tensor::is_read) + timed_case.count_bytes(&Tensor::is_written);
  result.flops = timed_case.count_flops();
}

void describe_variant(Result& result, const Variant& variant) {
  result.variant = variant.name;
  result.revision = variant.revision;
  result.baseline = variant.is_baseline;
  result.built_in = !variant.is_named_file;
  result.flags = variant.build_spec.flags;
  if (variant.uses_torch_compile) result.flags.emplace_back("torch.compile");
  for (const std::string& define : variant.build_spec.defines)
    result.flags.push_back("-D" + define);
}

}  // namespace

Result identify_variant(const CaseOutcome& outcome, const VariantOutcome& variant,
                        const RunOptions& options, Labels& source_texts) {
  const auto add_source_text = [&](const fs::path& path, const std::string& text) {
    return Source{path, source_texts.emplace(hash_text(text), text).first->first};
  };
  const PendingVariant& pending = *variant.pending;
  const Case& timed_case = outcome.pending->get_timed_case();
  Result result;
  describe_case(result, timed_case);
  describe_variant(result, pending.variant);
  const fs::path& reference_file = timed_case.problem->reference.sources[0];
  result.reference = add_source_text(reference_file.filename(), read_file(reference_file));
  const BuildSpec& build_spec = pending.variant.build_spec;
  for (std::size_t i = 0; i < build_spec.sources.size(); ++i) {
    result.sources.push_back(add_source_text(get_display_path(build_spec, build_spec.sources[i]),
                                             pending.source_texts[i]));
  }
  result.device_type = pending.runs_on_gpu() ? "cuda" : "cpu";
  result.settings = options.settings;
  result.variables = options.get_recorded_variables();
  result.meta = options.meta;
  result.seed = outcome.pending->seed;
  result.timestamp = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
  add_fingerprint(result, outcome, variant);
  return result;
}

}  // namespace kbench
