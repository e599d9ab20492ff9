#include "regression/matching.hpp"

#include <functional>
#include <set>

#include "result/variant_path.hpp"

namespace kbench {
namespace {

using ResultsByKey = std::map<std::string, const Result*>;

// Returns the case key joined to each suffix of the variant's path, longest first. The longest is
// the full path without any leading "/" or "../".
Strings list_path_suffixes(const Result& result) {
  const std::string path = "/" + get_variant_path(result);
  const std::string case_key = get_case_key(result);
  Strings suffixes;
  for (std::size_t offset = 0; offset != std::string::npos; offset = path.find('/', offset + 1)) {
    const std::string suffix = path.substr(offset + 1);
    if (!suffix.starts_with('/') && !suffix.starts_with("../"))
      suffixes.push_back(case_key + suffix);
  }
  return suffixes;
}

// Calls link(a, b) for each file `a` of `left` that may be the file `b` of `right`: both are the
// same entry of a batch's directory or manifest, or the path of `a` ends with the path of `b`.
void link_candidates(const ResultsByKey& left, const ResultsByKey& right,
                     const std::function<void(const std::string&, const std::string&)>& link) {
  std::multimap<std::string, std::string> index;
  for (const auto& [key, result] : right) {
    index.emplace(list_path_suffixes(*result).front(), key);
    if (!result->entry.empty()) index.emplace(get_case_key(*result) + result->entry, key);
  }
  for (const auto& [key, result] : left) {
    Strings names = list_path_suffixes(*result);
    names.push_back(get_case_key(*result) + result->entry);
    for (const std::string& name : names) {
      for (auto [it, end] = index.equal_range(name); it != end; ++it) link(key, it->second);
    }
  }
}

}  // namespace

std::string get_case_key(const Result& result) {
  std::string key = result.problem + "\n" + result.problem_hash + "\n";
  for (const auto& [name, value] : Values(result.params.begin(), result.params.end())) {
    key += name + "=" + to_string(value) + "\n";
  }
  return key;
}

ResultMatcher::ResultMatcher(ReportSpan old_reports, ReportSpan new_reports, bool match_by_name)
    : match_by_name_(match_by_name) {
  const auto index_files = [this](ReportSpan reports) {
    ResultsByKey files;
    for (const Report& report : reports) {
      for (const Result& result : report.results) {
        if (!result.built_in && !match_by_name_) files[get_unaliased_key(result)] = &result;
      }
    }
    return files;
  };
  ResultsByKey old_files = index_files(old_reports), new_files = index_files(new_reports);
  std::erase_if(new_files, [&](const auto& file) { return old_files.erase(file.first) > 0; });

  std::map<std::string, std::set<std::string>> candidates;
  const auto link = [&](const std::string& a, const std::string& b) {
    candidates[a].insert(b);
    candidates[b].insert(a);
  };
  link_candidates(old_files, new_files, link);
  link_candidates(new_files, old_files, link);
  for (const auto& [key, result] : new_files) {
    const std::set<std::string>& old_keys = candidates[key];
    if (old_keys.size() == 1 && candidates[*old_keys.begin()].size() == 1)
      aliases_[key] = *old_keys.begin();
  }
}

std::string ResultMatcher::get_unaliased_key(const Result& result) const {
  return get_case_key(result) + (match_by_name_ ? result.variant : get_variant_path(result));
}

std::string ResultMatcher::get_key(const Result& result) const {
  const std::string key = get_unaliased_key(result);
  const auto it = aliases_.find(key);
  return it == aliases_.end() ? key : it->second;
}

}  // namespace kbench
