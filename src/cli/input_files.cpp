#include "cli/input_files.hpp"

#include <boost/range/algorithm_ext/push_back.hpp>
#include <set>

#include "build/includes.hpp"
#include "python/sources.hpp"

namespace kbench {

Paths list_input_files(const RunArguments& run_arguments) {
  Paths files;
  for (const Job& job : run_arguments.jobs) {
    files.push_back(job.suite_file);
    boost::push_back(files, job.problem->definition_files);
    for (const Variant& variant : job.problem->variants)
      boost::push_back(files, variant.build_spec.sources);
    for (const Variant& variant : select_variants(job, run_arguments.options.files)) {
      if (variant.build_spec.is_built_in) continue;
      const Paths sources = list_python_files(variant.build_spec);
      boost::push_back(files, sources);
      boost::push_back(files, list_included_data_files(sources));
    }
  }
  return files;
}

Paths list_dependencies(const Report& report) {
  std::set<fs::path> files;
  for (const Result& result : report.results) {
    for (const Dependency& file : result.dependencies) files.insert(file.path);
    for (const Dependency& file : result.reference_dependencies) files.insert(file.path);
  }
  return {files.begin(), files.end()};
}

}  // namespace kbench
