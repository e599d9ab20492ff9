#include <boost/algorithm/string/replace.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/parser.hpp"
#include "cli/run_flags.hpp"
#include "importers/catalog.hpp"
#include "importers/model_problem.hpp"
#include "problem/build_spec.hpp"
#include "problem/case.hpp"
#include "problem/variants.hpp"
#include "runtime/signature.hpp"
#include "util/paths.hpp"
#include "util/regex.hpp"

namespace kbench {
namespace {

void require_nonexistent(const fs::path& path) {
  if (fs::exists(fs::symlink_status(path))) {
    throw UsageError("{} already exists; choose another name", path.string());
  }
}

// Returns the source of the first single-file variant of `problem` in the language of `file`, if
// any.
std::optional<std::string> read_starter_source(const Problem& problem, const fs::path& file) {
  const bool is_python = is_python_file(file);
  for (const Variant& variant : is_python ? list_torch_baselines(problem) : problem.variants) {
    const BuildSpec& build_spec = variant.build_spec;
    if (build_spec.needs_gpu() == (get_extension(file) == ".cu") &&
        build_spec.sources.size() == 1 && is_python_file(build_spec.sources[0]) == is_python) {
      return read_file(build_spec.sources[0]);
    }
  }
  return {};
}

// Returns the source of an entry point with an empty body.
std::string make_stub(const Job& job, const fs::path& file) {
  const Problem& problem = *job.problem;
  const EntryPoint& entry = problem.entry_points[0];
  if (is_python_file(file)) {
    return fmt::format("def {}({}):\n    \"\"\"Write the outputs in place.\"\"\"\n", entry.name,
                       join(entry.arguments));
  }
  return fmt::format(
      "#include <kbench/half.hpp>\n\n// The pointers are to {} memory.\n{} {{\n  // Write the "
      "outputs here.\n}}\n",
      get_extension(file) == ".cu" ? "device" : "host",
      format_declaration(expand_cases(job).front(), entry,
                         problem.dtypes.size() > 1 ? "KBENCH_T" : ""));
}

// Returns the command that runs the new variant.
std::string create_starter_variant(const std::string& target, const fs::path& file,
                                   const std::string& python) {
  const std::vector<Job> jobs = expand_model_jobs(load_jobs(target, python), python);
  if (jobs.size() != 1) throw UsageError("{} is a suite; name a problem", target);
  require_source_extension(file);
  require_nonexistent(file);
  require_writable(file);
  const std::optional<std::string> starter = read_starter_source(*jobs[0].problem, file);
  if (!starter)
    print_message(
        "kbench: the problem has no variant to start from, so the file has only the signature");
  write_file(file, starter ? *starter : make_stub(jobs[0], file));
  return fmt::format("kbench {} {}{}", shell_quote(target), shell_quote(file.string()),
                     python.empty() ? "" : " --python " + shell_quote(python));
}

// Returns the command that runs the new problem.
std::string create_starter_problem(const fs::path& directory) {
  const std::string name = directory.filename();
  if (!search_regex(name.substr(0, 256), "^[A-Za-z0-9][A-Za-z0-9_-]*$")) {
    throw UsageError("--problem: '{}' is not a name of letters, digits, _ and -", name);
  }
  require_nonexistent(directory);
  require_writable(directory);
  fs::create_directory(directory);
  const fs::path config = directory / (name + ".json");
  for (const fs::path& file :
       list_directory(get_data_directory() / "kernels/starter", OnUnreadable::fail)) {
    const std::string text = read_file(file);
    if (file.extension() == ".json") {
      write_file(config, boost::replace_first_copy(text, "\"starter\"", "\"" + name + "\""));
    } else {
      write_file(directory / file.filename(), text);
    }
  }
  return "kbench run " + shell_quote(config.string());
}

}  // namespace

ExitCode execute_new(const Strings& arguments) {
  Parser parser("new PROBLEM FILE | --problem NAME",
                "Writes a starter variant, or a starter problem, that passes without edits.",
                "  kbench new softmax mine.cu\n  kbench new --problem relu");
  std::string problem, python;
  add_python_flag(parser, python);
  parser.add_option("--problem", "NAME", problem,
                    "write a config, a reference and variants in NAME/");
  parser.add_completions("", list_problem_names());
  const Strings positionals = parser.parse(arguments);
  if (positionals.size() != (problem.empty() ? 2 : 0)) {
    throw UsageError("expected `kbench new PROBLEM FILE` or `kbench new --problem NAME`");
  }
  if (problem.size() > 1 && problem.ends_with('/')) problem.pop_back();
  const std::string next_command =
      problem.empty() ? create_starter_variant(positionals[0], positionals[1], python)
                      : create_starter_problem(problem);
  print_output(replace_control_characters(
      fmt::format("Wrote {}. Run it with: {}\n", problem.empty() ? positionals[1] : problem + "/",
                  next_command)));
  return ExitCode::ok;
}

}  // namespace kbench
