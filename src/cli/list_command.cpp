#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/parser.hpp"
#include "cli/run_flags.hpp"
#include "export/table.hpp"
#include "importers/catalog.hpp"
#include "importers/model_problem.hpp"
#include "problem/case.hpp"
#include "runtime/signature.hpp"

namespace kbench {
namespace {

std::string format_problem_table(const std::vector<Job>& jobs) {
  Table table{{{"problem"}, {"default case"}, {"about"}}, {}};
  for (const Job& job : jobs) {
    for (const Case& problem_case : expand_cases(job)) {
      Strings sizes;
      for (const Param& param : job.problem->params) {
        if (param.kind == Param::Kind::size)
          sizes.push_back(to_string(problem_case.values.at(param.name)));
      }
      table.rows.push_back({{job.problem->name, join(sizes, " × "), job.problem->description}});
    }
  }
  return render_terminal(table, false);
}

std::string format_problem_details(const Job& job) {
  const Problem& problem = *job.problem;
  const Case default_case = expand_cases(job).front();
  std::string text =
      wrap_text(problem.name + (problem.description.empty() ? "" : ": ") + problem.description, 2) +
      "\n";
  for (const EntryPoint& entry : problem.entry_points) {
    text += wrap_text(
        format_declaration(default_case, entry, problem.dtypes.size() > 1 ? "KBENCH_T" : ""), 4);
  }

  Table params{{{"parameter"}, {"default"}, {"about"}}, {}};
  for (const Param& param : problem.params) {
    const std::string description =
        param.kind == Param::Kind::dtype ? join(problem.dtypes) : param.description;
    params.rows.push_back({{get_flag_name(param), to_string(param.default_value), description}});
  }
  Table tensors{{{"tensor"}, {"role"}, {"shape"}}, {}};
  for (const Tensor& tensor : problem.tensors) {
    const std::string role =
        std::string(tensor.is_read() ? "in" : "") + (tensor.is_written() ? "out" : "");
    tensors.rows.push_back({{tensor.name, role, join(tensor.shape, " × ")}});
  }
  Table variants{{{"variant"}, {"runs on"}, {"source"}}, {}};
  for (const Variant& variant : problem.variants) {
    variants.rows.push_back(
        {{variant.name + (variant.is_baseline ? " (baseline)" : ""),
          variant.build_spec.needs_gpu() ? "GPU" : "CPU", variant.build_spec.sources[0]}});
  }
  for (const Table& table : {params, tensors, variants})
    text += "\n" + render_terminal(table, false);

  Strings families;
  for (const InputFamily& family : problem.families) {
    families.push_back(family.name + (family.is_strict ? " (--strict)" : ""));
  }
  return text + "\n" + wrap_text("inputs: " + join(families), 2);
}

}  // namespace

ExitCode execute_list(const Strings& arguments) {
  Parser parser("list [PROBLEM]",
                "Lists the problems, or one problem's signature, parameters and variants.",
                "  kbench list\n  kbench list softmax");
  std::string python;
  add_python_flag(parser, python);
  parser.add_completions("", list_built_in_names());
  const Strings targets = parser.parse(arguments);
  if (targets.size() > 1) throw UsageError("list takes one problem at most");
  std::vector<Job> jobs;
  for (const std::string& target : targets.empty() ? list_problem_names() : targets) {
    for (const Job& job : expand_model_jobs(load_jobs(target, python), python)) jobs.push_back(job);
  }
  if (targets.empty()) {
    print_output(format_problem_table(jobs) + "\nsuites: " + join(list_suite_names()) + "\n");
  } else {
    print_output(jobs.size() == 1 ? format_problem_details(jobs[0]) : format_problem_table(jobs));
  }
  return ExitCode::ok;
}

}  // namespace kbench
