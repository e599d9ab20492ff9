#include <algorithm>
#include <set>

#include "build/toolchain.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/run_flags.hpp"
#include "engine/session.hpp"
#include "export/table.hpp"
#include "importers/catalog.hpp"
#include "python/interpreter.hpp"
#include "runtime/build_requests.hpp"
#include "runtime/environment.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

void print_field(const std::string& label, const std::string& value) {
  constexpr std::size_t kLabelWidth = 19;
  print_output(wrap_text(fmt::format("{:<{}}{}", label, kLabelWidth, value), kLabelWidth));
}

// Prints the path that `locate` returns, or the message of the MachineError that it throws.
void print_tool_path(const std::string& name, const std::function<fs::path()>& locate) {
  try {
    print_field(name, locate());
  } catch (const MachineError& error) {
    print_field(name, error.what());
  }
}

void print_toolchain() {
  print_tool_path("C++ compiler", [] { return get_host_compiler().program; });
  print_tool_path("CUDA Toolkit", [] { return get_cuda_toolkit().root; });
  if (!find_cuda_toolkit()) return;
  print_tool_path("nvcc's compiler", [] { return get_nvcc_host_compiler().program; });
  for (const char* name : {"nvcc", "compute-sanitizer", "ncu"}) {
    print_tool_path(name, [=] { return get_cuda_program(name); });
  }
  std::set<std::string> missing_libraries;
  for (const std::string& name : list_problem_names()) {
    const Job job = load_jobs(name)[0];
    for (const Variant& variant : job.problem->variants) {
      std::ranges::copy(list_missing_libraries(variant.build_spec),
                        std::inserter(missing_libraries, missing_libraries.end()));
    }
  }
  print_field("libraries",
              missing_libraries.empty()
                  ? "all found"
                  : "missing: " + join({missing_libraries.begin(), missing_libraries.end()}));
}

// Runs the whole pipeline on small cases, so it also reveals a worker or sandbox that cannot start.
void print_limits(const std::string& device) {
  RunOptions options;
  options.settings.shapes = "timed";
  const std::vector<Job> jobs = load_jobs(get_data_directory() / "configs/doctor" /
                                          (device == "cpu" ? "cpu.json" : "gpu.json"));
  EvaluationRequest request = make_request(jobs, options);
  // Only the limits are needed, and checking the other input families would take most of the time.
  for (CaseRequest& case_request : request.cases) case_request.trials.resize(1);
  Session session(device);
  Report report;
  evaluate_and_append(report, session, request);
  for (const Result& result : report.results) {
    if (!result.limit_us) continue;
    const bool is_memory_bound = result.flops == 0;
    print_field(is_memory_bound ? "memory limit" : "compute limit",
                is_memory_bound
                    ? fmt::format("{} GB/s over {}",
                                  format_significant(result.bytes / *result.limit_us / 1e3),
                                  format_bytes(result.bytes))
                    : format_significant(result.flops / *result.limit_us / 1e6) + " TFLOP/s");
    for (const std::string& warning : result.warnings) print_field("warning", warning);
  }
}

}  // namespace

ExitCode execute_doctor(const Strings& arguments) {
  Parser parser(
      "doctor [OPTIONS]",
      "Shows this machine's device, tools and libraries, and measures its peak throughput.",
      "  kbench doctor\n  kbench doctor --device cuda:1");
  std::string device_flag = "auto";
  add_device_flag(parser, device_flag);
  std::string python_name;
  add_python_flag(parser, python_name);
  if (!parser.parse(arguments).empty()) throw UsageError("doctor takes no arguments");

  const DeviceSelection selected_device = select_device(device_flag);
  const DeviceInfo& device = selected_device.device->get_info();
  for (const auto& [name, value] : describe_environment(*selected_device.device)) {
    if (name != "git_commit") print_field(name, value);
  }
  print_field(
      "memory",
      fmt::format("{} free of {}",
                  format_bytes(static_cast<double>(selected_device.device->get_free_bytes())),
                  format_bytes(static_cast<double>(device.memory_bytes))));
  if (!device.is_gpu()) print_field("GPU variants", "skipped: " + selected_device.no_gpu_reason);
  print_toolchain();
  const Interpreter python = find_interpreter(python_name);
  const std::string unavailable_reason = python.get_unavailable_reason(device.is_gpu());
  print_field("PyTorch", unavailable_reason.empty() ? python.torch_version + " in " + python.program
                                                    : unavailable_reason);
  print_field("build cache", get_cache_directory());
  print_limits(device.is_gpu() ? device_flag : "cpu");
  return ExitCode::ok;
}

}  // namespace kbench
