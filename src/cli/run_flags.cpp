#include "cli/run_flags.hpp"

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <cstdint>
#include <random>
#include <ranges>

#include "importers/catalog.hpp"
#include "importers/model_problem.hpp"
#include "problem/build_spec.hpp"
#include "problem/expression.hpp"
#include "util/error.hpp"

namespace kbench {
namespace {

// Seeds up to this are too many to enumerate, and are exact as JSON numbers.
constexpr std::uint64_t kMaxRandomSeed = std::uint64_t{1} << 48;
constexpr std::size_t kMaxSeedCount = 100;

// The comma-separated values that are split after parsing.
struct ListFlags {
  Strings variants;
  std::map<std::string, Strings> params;  // Keyed by flag name.
};

std::vector<std::uint64_t> parse_seeds(const std::string& list) {
  std::vector<std::uint64_t> seeds;
  for (const std::string& text : split(list, ",")) {
    const Index seed = evaluate_expression(text);
    if (seed < 0) throw UsageError("'{}' is negative", text);
    if (!std::ranges::contains(seeds, static_cast<std::uint64_t>(seed))) seeds.push_back(seed);
    if (seeds.size() > kMaxSeedCount)
      throw UsageError("more than the limit of {} seeds", kMaxSeedCount);
  }
  return seeds;
}

double parse_tolerance(const std::string& text) {
  const double tolerance = parse_real(text);
  if (tolerance >= 0 && tolerance < 1) return tolerance;
  throw UsageError("'{}' is not a relative error in [0, 1), such as 1e-3", text);
}

void add_run_flags(Parser& parser, RunArguments& run_arguments, ListFlags& list_flags) {
  RunOptions& options = run_arguments.options;
  Settings& settings = options.settings;
  std::random_device entropy;
  options.seeds = {std::uniform_int_distribution<std::uint64_t>(0, kMaxRandomSeed)(entropy)};
  const auto set_seeds = [&options](const std::string& value) {
    if (!value.empty()) options.seeds = parse_seeds(value);
  };
  const auto set_tolerance = [&settings](const std::string& value) {
    settings.tolerance = parse_tolerance(value);
  };

  parser.add_assignments("--meta", "KEY", options.meta, "a label to store with each result");
  parser.add_repeated_option("--variant", "A,B", list_flags.variants,
                             "built-ins to run, or none; files always run");
  parser.add_flag("--torch", run_arguments.with_torch,
                  "add PyTorch as baselines, eager and compiled");
  add_python_flag(parser, options.python);
  parser.add_assignments("--env", "NAME", options.variables,
                         "an environment variable for variants; recorded");
  add_device_flag(parser, options.device);
  parser.set_group("Checking");
  parser.add_option("--seed", "LIST", set_seeds, "input seeds; default: one random seed per run");
  parser.add_choice("--shapes", {"all", "timed"}, settings.shapes, "timed omits the edge shapes");
  parser.add_flag("--strict", settings.strict, "add extreme values, infinities and misalignment");
  parser.add_option("--tolerance", "R", set_tolerance,
                    "additional relative error to allow, such as 1e-3");
  parser.add_flag("--sanitize", settings.sanitize, "add compute-sanitizer's checks to the verdict");
  parser.add_duration("--timeout", options.timeout_s, "time limit per call of a variant");
  parser.set_group("Timing");
  parser.add_choice("--cache", {"cold", "hot"}, settings.cache, "the state of L2 at each call");
  parser.add_choice("--timer", {"events", "cupti"}, options.timer,
                    "events falls back to cupti if it mismeasures");
  parser.add_flag("--profile", run_arguments.profile, "save a Nsight Compute report of one launch");
  parser.set_group("Building your files");
  parser.add_repeated_option("-D", "NAME=A,B", options.files.defines,
                             "define a macro; each value is a variant");
  parser.add_repeated_option("--flags", "FLAGS", options.files.flags,
                             "compiler flags, such as --flags=-O2");
}

void add_param_flags(Parser& parser, const std::vector<Job>& jobs, ListFlags& list_flags) {
  parser.set_group("Parameters (a list is a sweep)");
  for (const Job& job : jobs) {
    for (const Param& param : job.problem->params) {
      const std::string flag = get_flag_name(param);
      if (list_flags.params.contains(flag)) continue;
      const bool is_dtype = param.kind == Param::Kind::dtype;
      const std::string description = is_dtype ? join(job.problem->dtypes) : param.description;
      parser.add_repeated_option(
          flag, "LIST", list_flags.params[flag],
          fmt::format("{}{}default: {}", description, description.empty() ? "" : "; ",
                      to_string(param.default_value)));
    }
  }
}

void add_name_completions(Parser& parser, const std::vector<Job>& jobs) {
  parser.add_completions("", list_built_in_names());
  for (const Job& job : jobs) {
    parser.add_completions("--dtype", job.problem->dtypes);
    parser.add_completions("--variant", get_names(list_built_in_variants(*job.problem)));
  }
  parser.add_completions("--variant", {"none"});
}

Strings split_lists(const Strings& lists) {
  return lists.empty() ? Strings{} : split(join(lists, ","), ",");
}

void check_variables(const RunOptions& options) {
  if (!options.variables.contains("PYTHONPATH")) return;
  throw UsageError("--env: set PYTHONPATH in kbench's own environment; variants inherit it");
}

// In a suite, each of `names` must be a variant of at least one problem, not of all.
void select_job_variants(std::vector<Job>& jobs, const Strings& names, bool with_torch) {
  Strings known_names;
  for (Job& job : jobs) {
    restrict_variants(job, names, with_torch);
    boost::push_back(known_names, get_names(list_built_in_variants(*job.problem)));
  }
  require_known_variants(names, known_names);
  if (jobs.size() == 1 || names.empty() || names == Strings{"none"}) return;
  std::erase_if(jobs, [](const Job& job) {
    return job.files.empty() && select_built_in_variants(job).empty();
  });
}

}  // namespace

void add_python_flag(Parser& parser, std::string& python) {
  parser.add_option("--python", "PROGRAM", python,
                    "the interpreter with PyTorch; default: python3");
}

void add_device_flag(Parser& parser, std::string& device) {
  parser.add_option("--device", "cpu|cuda[:N]", device, "default: a GPU if there is one");
  parser.add_completions("--device", {"cpu", "cuda"});
}

RunArguments parse_run_arguments(Parser& parser, const Strings& arguments,
                                 Positionals positionals) {
  RunArguments run_arguments;
  ListFlags list_flags;
  add_run_flags(parser, run_arguments, list_flags);
  Strings targets = parser.list_positionals(arguments);
  if (positionals == Positionals::problem_and_files && !targets.empty()) targets.resize(1);
  if (std::ranges::contains(targets, "")) targets.clear();
  for (const std::string& target : targets) {
    // Reading a PyTorch problem starts Python, which is too slow for shell completion.
    if (is_completing(arguments) && is_python_file(target)) continue;
    boost::push_back(run_arguments.jobs, load_jobs(target, find_flag_value(arguments, "--python")));
  }
  add_param_flags(parser, run_arguments.jobs, list_flags);
  add_name_completions(parser, run_arguments.jobs);
  const Strings positional_arguments = parser.parse(arguments);
  if (targets.empty()) throw UsageError("name a problem or a config; `kbench list` shows them");
  run_arguments.target = targets[0];

  check_variables(run_arguments.options);
  for (Job& job : run_arguments.jobs) {
    job.files.insert(job.files.end(), positional_arguments.begin() + std::ssize(targets),
                     positional_arguments.end());
    for (const Param& param : job.problem->params) {
      const Strings values = split_lists(list_flags.params.at(get_flag_name(param)));
      if (!values.empty()) job.sweep[param.name] = values;
    }
  }
  run_arguments.jobs = expand_model_jobs(run_arguments.jobs, run_arguments.options.python);
  select_job_variants(run_arguments.jobs, split_lists(list_flags.variants),
                      run_arguments.with_torch);
  return run_arguments;
}

Strings parse_run_flags(Parser& parser, const Strings& arguments, RunArguments& run_arguments,
                        Strings& built_in_names) {
  ListFlags list_flags;
  add_run_flags(parser, run_arguments, list_flags);
  Strings positional_arguments = parser.parse(arguments);
  check_variables(run_arguments.options);
  built_in_names = split_lists(list_flags.variants);
  return positional_arguments;
}

}  // namespace kbench
