#include "batch/entries.hpp"

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <cstdint>
#include <ranges>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "batch/manifest.hpp"
#include "build/includes.hpp"
#include "engine/request.hpp"
#include "importers/catalog.hpp"
#include "importers/model_problem.hpp"
#include "problem/build_spec.hpp"
#include "python/interpreter.hpp"
#include "python/sources.hpp"
#include "result/ranking.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"
#include "util/task.hpp"
#include "util/unique_names.hpp"

namespace kbench {
namespace {

std::string serialize_labels(const Labels& labels) {
  std::string text;
  for (const auto& [name, value] : labels) text += fmt::format("{}{}{}{}", name, '\0', value, '\0');
  return text;
}

BuildSpec make_entry_build_spec(const Batch& batch, const BatchEntry& entry) {
  const Job single_file_job{batch.jobs[entry.job_index].problem, {}, {"none"}, {entry.file}};
  const std::vector<Variant> variants =
      select_variants(single_file_job, batch.request.options.files);
  if (variants.size() > 1) throw UsageError("-D: a batch takes one value for each macro");
  return variants[0].build_spec;
}

// Returns the source file, followed by the local files that it includes or imports.
Paths list_entry_files(const BuildSpec& build_spec) {
  return needs_python(build_spec) ? list_python_files(build_spec)
                                  : list_local_files(build_spec.sources);
}

class BatchReader {
 public:
  explicit BatchReader(const BatchRequest& request) : batch_{request} {}

  Batch read() && {
    for_each_manifest_entry(get_request().input_path, [this](const ManifestEntry& manifest_entry) {
      add_entry(manifest_entry);
    });
    if (entry_count_ == 0) {
      throw UsageError("{} has no entries; expected a manifest, or a directory of PROBLEM/FILE.cu",
                       get_request().input_path.string());
    }
    for (const auto& [name, value] : get_request().params) {
      if (param_names_.contains(name)) continue;
      throw UsageError("--param: no problem of this batch has '{}'. {}", name,
                       format_suggestion(name, {param_names_.begin(), param_names_.end()}));
    }
    require_known_variants(get_request().built_in_names, built_in_names_);
    return std::move(batch_);
  }

 private:
  [[nodiscard]] const BatchRequest& get_request() const { return batch_.request; }

  void add_entry(const ManifestEntry& manifest_entry) {
    throw_if_interrupted();
    ++entry_count_;
    emit_progress(fmt::format("reading entry {}", entry_count_));
    BatchEntry entry{get_job_index(manifest_entry), manifest_entry.directory / manifest_entry.file,
                     "", manifest_entry.meta};
    entry.meta.insert(get_request().options.meta.begin(), get_request().options.meta.end());

    // Duplicate lines are one entry. The same file with different `meta` is a separate entry.
    const std::string identity = case_names_[entry.job_index] + "\n" + manifest_entry.file.string();
    const std::string line = identity + "\n" + serialize_labels(manifest_entry.meta);
    if (!line_hashes_.insert(hash_to_uint64(line)).second) return;
    entry.id =
        hash_text(fmt::format("{}\n{}", identity, ++identity_counts_[hash_to_uint64(identity)]));
    entry.name = variant_names_[entry.job_index].allocate(manifest_entry.file.stem());
    if (hash_to_uint64(entry.id) % get_request().shard.count + 1 != get_request().shard.index)
      return;
    if (batch_.python_hash.empty() && needs_python({{entry.file}})) {
      batch_.python_hash = find_interpreter(get_request().options.python).hash_installed_modules();
    }
    entry.key = key_hasher_.compute_key(entry);
    batch_.entries.push_back(std::move(entry));
  }

  const std::shared_ptr<const Problem>& load_problem(const std::string& target) {
    std::shared_ptr<const Problem>& problem = problems_[target];
    if (problem) return problem;
    std::vector<Job> jobs = load_jobs(target, get_request().options.python);
    if (jobs.size() != 1 || !jobs[0].sweep.empty()) {
      throw UsageError("{} is a suite; name one problem", target);
    }

    problem = jobs[0].problem;
    for (const Param& param : problem->params) param_names_.insert(param.name);
    boost::push_back(built_in_names_, get_names(list_built_in_variants(*problem)));
    return problem;
  }

  std::size_t get_job_index(const ManifestEntry& manifest_entry) {
    const std::string entry_case_key =
        manifest_entry.problem + "\n" + serialize_labels(manifest_entry.params);
    if (const auto it = job_indices_.find(entry_case_key); it != job_indices_.end())
      return it->second;

    Job job{load_problem(manifest_entry.problem), {}, {"none"}, {}};
    const Problem& problem = *job.problem;
    for (const auto& [name, value] : get_request().params) job.sweep[name] = {value};
    for (const auto& [name, value] : manifest_entry.params) {
      get_param_by_name(problem, name);
      job.sweep[name] = {value};
    }
    for (const Variant& variant : problem.variants) {
      if (variant.is_baseline) job.variants.push_back(variant.name);
    }
    restrict_variants(job, get_request().built_in_names, get_request().with_torch);
    job = expand_model_jobs({job}, get_request().options.python).front();
    const std::string name = problem.name + " " + expand_cases(job)[0].get_label();
    const auto [case_it, is_new] =
        job_indices_.try_emplace(problem.hash + name, batch_.jobs.size());
    if (is_new) add_job(job, name, manifest_entry.directory / manifest_entry.file);
    return job_indices_[entry_case_key] = case_it->second;
  }

  void add_job(const Job& job, const std::string& name, const std::string& first_file) {
    const RunOptions& options = get_request().options;
    Job first_job = job;
    first_job.files = {first_file};
    make_request({first_job}, options);  // It throws UsageError if the case is invalid.
    UniqueNames& names = variant_names_.emplace_back();
    names.reserve(get_names(job.problem->variants));
    names.reserve(get_names(select_built_in_variants(job)));
    batch_.jobs.push_back(job);
    case_names_.push_back(name);
    batch_.conditions.push_back(join(
        {job.problem->hash, name, join(format_settings_flags(options.settings)), options.timer,
         options.python, fmt::format("{}", options.timeout_s), join(options.files.flags),
         join(options.files.defines), join(format_assignments(options.get_recorded_variables())),
         get_request().has_explicit_seed ? std::to_string(options.seeds[0]) : ""},
        "\n"));
  }

  Batch batch_;
  EntryKeyHasher key_hasher_{batch_};
  std::size_t entry_count_ = 0;
  std::map<std::string, std::shared_ptr<const Problem>> problems_;
  std::map<std::string, std::size_t> job_indices_;  // Keyed by case, and by each entry_case_key.
  Strings case_names_;
  std::set<std::string> param_names_;
  Strings built_in_names_;
  std::vector<UniqueNames> variant_names_;  // Indexed like Batch::jobs.
  std::unordered_set<std::uint64_t> line_hashes_;
  std::unordered_map<std::uint64_t, int> identity_counts_;
};

}  // namespace

Batch read_batch(const BatchRequest& request) { return BatchReader(request).read(); }

Paths EntryKeyHasher::list_covered_files(const BatchEntry& entry) const {
  return list_entry_files(make_entry_build_spec(batch_, entry));
}

std::string EntryKeyHasher::compute_key(const BatchEntry& entry) {
  const BuildSpec build_spec = make_entry_build_spec(batch_, entry);
  const fs::path& source = build_spec.sources[0];
  if (!header_list_hash_ && !is_python_file(source)) {
    // A new header can shadow one that a record's dependencies list.
    Paths paths = list_searchable_headers(build_spec);
    boost::push_back(paths, build_spec.library_directories);
    boost::push_back(paths, get_compiler_search_directories());
    header_list_hash_ = hash_text(join({paths.begin(), paths.end()}));
  }
  Strings settings{batch_.conditions[entry.job_index], get_extension(source),
                   is_python_file(source) ? "" : *header_list_hash_,
                   needs_python(build_spec) ? batch_.python_hash : ""};
  Dependencies files{{source, hash_file(source)}};
  for (const fs::path& file : list_entry_files(build_spec) | std::views::drop(1)) {
    settings.push_back(file.lexically_relative(source.parent_path()));
    files.push_back({file, hashes_.get_hash(file)});
  }
  return compute_fingerprint(join(settings, "\n"), files);
}

}  // namespace kbench
