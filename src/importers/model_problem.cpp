#include "importers/model_problem.hpp"

#include <sys/wait.h>

#include <boost/algorithm/string/erase.hpp>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <csignal>

#include "build/builder.hpp"
#include "build/toolchain.hpp"
#include "problem/build_spec.hpp"
#include "problem/case.hpp"
#include "problem/read_problem.hpp"
#include "problem/variants.hpp"
#include "python/host.hpp"
#include "sandbox/process.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"
#include "util/paths.hpp"
#include "util/type_names.hpp"

namespace kbench {
namespace {

// Runs `python -m kbench_adapter.MODULE SOURCE OUT.json ARGUMENTS...`, and returns OUT.json,
// parsed.
Json run_adapter(const std::string& module, const fs::path& source, const Strings& arguments,
                 const std::string& python_name) {
  const std::string name = source.filename();
  const Interpreter python = find_interpreter(python_name);
  if (const std::string reason = python.get_unavailable_reason(/*is_gpu=*/false); !reason.empty()) {
    throw MachineError("{}: {}", name, reason);
  }

  const TempDirectory directory(get_cache_directory() / "scratch");
  const fs::path output_file = directory.get_path() / "problem.json";
  Policy policy{list_toolchain_directories(), {get_cache_directory()}, directory.get_path(), true};
  grant_python_access(python, {{source}}, policy);
  Strings command{python.program, "-Bm", "kbench_adapter." + module, source, output_file};
  boost::push_back(command, arguments);
  const ProcessResult result = run_process({command, policy}, kBuildTimeoutS);
  if (WIFSIGNALED(result.status) && WTERMSIG(result.status) == SIGKILL && !result.timed_out) {
    throw MachineError("{}: Python was killed while it read the problem", name);
  }
  if (!fs::is_regular_file(fs::symlink_status(output_file))) {
    throw UsageError("{}: Python {}:\n{}", name, describe_wait_status(result.status),
                     result.output);
  }
  Json output = parse_json(read_file(output_file));
  if (output.contains("error"))
    throw UsageError("{}: {}", name, output["error"].get<std::string>());
  return output;
}

// Returns a name that has only letters, digits, _ and -, and starts with a letter or a digit.
std::string make_problem_name(const fs::path& file) {
  std::string name = file.stem();
  std::ranges::replace_if(
      name, [](unsigned char ch) { return isalnum(ch) == 0 && ch != '-'; }, '_');
  name.erase(0, name.find_first_not_of("_-"));
  return name.empty() ? "model" : name;
}

// Returns the request that makes kbench_adapter/describe.py describe `model_case` of `job`.
Json make_case_request(const Job& job, const Case& model_case) {
  const auto to_json = [](const Value& value) {
    return std::visit([](const auto& number) { return Json(number); }, value);
  };
  Json request{{"constants", Json::object()}, {"dtype", nullptr}};
  for (const Param& param : job.problem->params) {
    const Value& value = model_case.values.at(param.name);
    if (param.kind == Param::Kind::dtype) {
      if (job.sweep.contains(param.name)) request["dtype"] = to_json(value);
    } else if (value != param.default_value) {
      request["constants"][param.name] = {to_json(param.default_value), to_json(value)};
    }
  }
  return request;
}

Job make_case_job(Job job, const Case& model_case, const Json& request, Json description) {
  Problem problem = *job.problem;
  Json& config = description["config"];
  config["name"] = "model";
  config["reference"] = problem.reference.sources[0];
  Problem described_problem =
      with_error_context(problem.target, [&] { return read_problem(config, "/"); });
  problem.tensors = std::move(described_problem.tensors);
  problem.entry_points = std::move(described_problem.entry_points);
  problem.families = std::move(described_problem.families);
  problem.params.back().default_value = description.at("native_dtype").get<std::string>();

  Json& model = description["model"];
  problem.model = {model.at("term_count"), model.at("has_decisions"), model.at("parameter_names")};
  model["problem"] = problem.reference.sources[0];
  model["constants"] = request["constants"];
  model.erase("parameter_names");  // A worker's request has a size limit.
  problem.torch.calling_convention = dump_json({{"model", model}});

  for (const auto& [name, value] : model_case.values) job.sweep[name] = {to_string(value)};
  if (request["dtype"].is_null()) job.sweep.erase("dtype");
  job.problem = std::make_shared<const Problem>(std::move(problem));
  return job;
}

}  // namespace

Problem read_model_problem(const fs::path& file, const std::string& python_name) {
  const fs::path source = resolve_existing_path("", file);
  Problem problem{make_problem_name(source), "The Model of " + source.filename().string()};
  const Json constants = run_adapter("constants", source, {}, python_name).at("constants");
  for (const auto& [name, value] : constants.items()) {
    problem.params.push_back(value.is_number_float()
                                 ? Param{name, Param::Kind::real, value.get<double>()}
                                 : Param{name, Param::Kind::integer, value.get<Index>()});
  }
  problem.params.push_back({"dtype", Param::Kind::dtype, "f32"});
  problem.dtypes = list_float_type_names();
  problem.hash = hash_text(boost::erase_all_copy(read_file(source), "\r"));
  problem.reference.sources = {source};
  problem.torch.source = source;
  problem.variants = list_torch_baselines(problem);
  return problem;
}

std::vector<Job> expand_model_jobs(const std::vector<Job>& jobs, const std::string& python_name) {
  std::vector<Job> described_jobs;
  for (const Job& job : jobs) {
    if (!is_model(*job.problem)) {
      described_jobs.push_back(job);
      continue;
    }
    const std::vector<Case> cases = expand_cases(job);
    Json requests = Json::array();
    for (const Case& model_case : cases) requests.push_back(make_case_request(job, model_case));
    const Json descriptions = run_adapter("describe", job.problem->reference.sources[0],
                                          {dump_json(requests)}, python_name)
                                  .at("cases");
    for (std::size_t i = 0; i < cases.size(); ++i) {
      described_jobs.push_back(make_case_job(job, cases[i], requests[i], descriptions.at(i)));
    }
  }
  return described_jobs;
}

}  // namespace kbench
