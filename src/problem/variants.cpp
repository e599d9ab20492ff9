#include "problem/variants.hpp"

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <set>

#include "problem/build_spec.hpp"
#include "util/error.hpp"
#include "util/product.hpp"
#include "util/regex.hpp"
#include "util/unique_names.hpp"

namespace kbench {
namespace {

// Each variant has a worker, and on a GPU each worker holds a context of about 0.5 GiB.
constexpr std::size_t kMaxFileVariantCount = 64;

void check_file_variant_count(std::size_t count) {
  if (count <= kMaxFileVariantCount) return;
  throw UsageError("the files and -D values make more than the limit of {} variants in one run",
                   kMaxFileVariantCount);
}

struct Macro {
  std::string assignment;  // NAME=VALUE.
  bool is_swept;           // The macro has several values, so it is part of the variant's name.
};

std::vector<std::vector<Macro>> list_macro_combinations(const Strings& defines) {
  std::vector<std::vector<Macro>> macros;
  std::size_t combination_count = 1;
  for (const std::string& define : defines) {
    const std::size_t separator = define.find('=');
    const std::string name = define.substr(0, separator);
    const Strings values =
        separator == std::string::npos ? Strings{"1"} : split(define.substr(separator + 1), ",");
    if (!search_regex(name, "^[A-Za-z_]\\w{0,99}$") ||
        define.find_first_of("\n\r") != std::string::npos) {
      throw UsageError("-D {}: write NAME, NAME=VALUE or NAME=VALUE,VALUE", define);
    }
    check_file_variant_count(combination_count *= values.size());
    std::vector<Macro>& alternatives = macros.emplace_back();
    for (const std::string& value : values) {
      alternatives.push_back({fmt::format("{}={}", name, value), values.size() > 1});
    }
  }
  return compute_cartesian_product(macros);
}

Variant make_file_variant(const std::string& file, const std::vector<Macro>& macros,
                          const Strings& flags) {
  Variant variant{.name = fs::path(file).stem(), .is_named_file = true};
  add_source(variant.build_spec, "", file);
  Strings swept_assignments;
  for (const auto& [assignment, is_swept] : macros) {
    variant.build_spec.defines.push_back(assignment);
    variant.arguments.push_back("-D" + assignment);
    if (is_swept) swept_assignments.push_back(assignment);
  }
  if (!swept_assignments.empty()) variant.name += "[" + join(swept_assignments, ",") + "]";
  for (const std::string& line : flags) {
    with_error_context("--flags",
                       [&] { add_flags(variant.build_spec, split_arguments(line), ""); });
    variant.arguments.push_back("--flags=" + line);
  }
  variant.arguments.push_back(file);
  return variant;
}

}  // namespace

std::vector<Variant> list_torch_baselines(const Problem& problem) {
  if (problem.torch.source.empty()) return {};
  const auto make_baseline = [&](const std::string& name, bool uses_torch_compile) {
    return Variant{.name = name,
                   .build_spec = {.sources = {problem.torch.source}},
                   .is_baseline = true,
                   .arguments = {"--variant", name},
                   .uses_torch_compile = uses_torch_compile};
  };
  return {make_baseline("torch-eager", false), make_baseline("torch-compile", true)};
}

std::vector<Variant> list_built_in_variants(const Problem& problem) {
  std::vector<Variant> variants = problem.variants;
  for (const Variant& baseline : list_torch_baselines(problem)) {
    if (find_by_name(variants, baseline.name) == nullptr) variants.push_back(baseline);
  }
  return variants;
}

void restrict_variants(Job& job, const Strings& names, bool with_torch) {
  if (with_torch && job.problem->torch.source.empty()) {
    throw UsageError(R"(--torch: {} has no PyTorch form; add "torch": {{"source": FILE}})",
                     job.problem->target);
  }
  job.with_torch = with_torch;
  if (names.empty()) return;
  job.variants = {"none"};
  for (const Variant& variant : list_built_in_variants(*job.problem)) {
    if (std::ranges::contains(names, variant.name)) job.variants.push_back(variant.name);
  }
}

void require_known_variants(const Strings& names, const Strings& known_names) {
  std::set<std::string> allowed_names(known_names.begin(), known_names.end());
  allowed_names.insert("none");
  for (const std::string& name : names) {
    if (allowed_names.contains(name)) continue;
    throw UsageError("--variant: there is no built-in '{}'. {}", name,
                     format_suggestion(name, {allowed_names.begin(), allowed_names.end()}));
  }
}

std::vector<Variant> select_built_in_variants(const Job& job) {
  std::vector<Variant> variants = list_built_in_variants(*job.problem);
  require_known_variants(job.variants, get_names(variants));
  Strings names = job.variants.empty() ? get_names(job.problem->variants) : job.variants;
  if (job.with_torch) boost::push_back(names, get_names(list_torch_baselines(*job.problem)));
  std::erase_if(variants, [&](const Variant& variant) {
    return !std::ranges::contains(names, variant.name);
  });
  return variants;
}

std::vector<Variant> select_variants(const Job& job, const FileOptions& options) {
  std::vector<Variant> variants = select_built_in_variants(job);
  UniqueNames unique_names;
  unique_names.reserve(get_names(job.problem->variants));
  unique_names.reserve(get_names(variants));
  const auto add_file_variant = [&](Variant variant) {
    variant.name = unique_names.allocate(variant.name);
    variants.push_back(std::move(variant));
  };
  const auto combinations = list_macro_combinations(options.defines);
  check_file_variant_count(job.files.size() * combinations.size());
  for (const std::string& file : job.files) {
    if (is_python_file(file)) {  // A Python file states its own macros and flags.
      add_file_variant(make_file_variant(file, {}, {}));
      continue;
    }
    for (const auto& macros : combinations) {
      add_file_variant(make_file_variant(file, macros, options.flags));
    }
  }
  if (variants.empty()) throw UsageError("{}: no variant to run; name a file", job.problem->name);
  return variants;
}

}  // namespace kbench
