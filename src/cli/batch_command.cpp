#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "batch/batch.hpp"
#include "batch/manifest.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/outputs.hpp"
#include "cli/run_flags.hpp"
#include "cli/unchecked_files.hpp"
#include "util/clock.hpp"
#include "util/hash.hpp"
#include "util/regex.hpp"

namespace kbench {
namespace {

constexpr Index kMaxGroupSize = 64;

struct BatchFlags {
  BatchRequest request;
  RunnerOptions runner_options;
  std::string output_path, format = "table";
  bool dry_run = false;
};

using VerdictCounts = std::map<Verdict, std::size_t>;

Shard parse_shard(const std::string& text) {
  if (const auto groups = search_regex(text, "^([0-9]{1,9})/([0-9]{1,9})$")) {
    const Shard shard{std::stoull(groups->at(1)), std::stoull(groups->at(2))};
    if (shard.index >= 1 && shard.index <= shard.count) return shard;
  }
  throw UsageError("'{}' is not I/N with I from 1 to N, such as 2/8", text);
}

// The name includes a hash of the input path, so that a rerun finds the same journal and two inputs
// with the same file name do not share one.
fs::path get_default_journal_path(const BatchRequest& request) {
  const fs::path input_path = fs::canonical(request.input_path);
  const Shard shard = request.shard;
  return fs::path(kResultsDirectory) /
         fmt::format("{}-{:.8}{}.jsonl", input_path.stem().string(),
                     hash_text(fs::proximate(input_path).string()),
                     shard.count > 1 ? fmt::format("-{}-of-{}", shard.index, shard.count) : "");
}

BatchFlags parse_batch_arguments(const Strings& arguments) {
  Parser parser(
      "batch MANIFEST_OR_DIR [OPTIONS]",
      "Checks and times many files on every visible GPU. A directory has one subdirectory per\n"
      "problem; a manifest has one JSON object per line. Rerun the same command to resume.\n"
      "Of the built-in variants, only the baselines run, unless --variant is given.",
      "  kbench batch generated/\n"
      "  kbench batch manifest.jsonl --shard 2/8 --out results/shard-2.jsonl\n"
      "  kbench batch generated/ --param n=2^20 --format jsonl | ./reward.py");
  BatchFlags flags;
  BatchRequest& request = flags.request;
  const auto set_shard = [&](const std::string& value) { request.shard = parse_shard(value); };
  parser.add_option("--out", "FILE.jsonl", flags.output_path,
                    "the journal; default: under results/");
  parser.add_choice("--format", {"table", "jsonl"}, flags.format,
                    "jsonl streams each entry's record");
  parser.add_option("--shard", "I/N", set_shard, "evaluate shard I of N, from 1/N to N/N");
  Labels untrimmed_params;
  parser.add_assignments("--param", "NAME", untrimmed_params,
                         "set a parameter in each problem that has it");
  parser.set_unknown_flag_hint("A problem's parameter is set with --param NAME=VALUE.");
  parser.add_flag("--dry-run", flags.dry_run, "count the remaining entries; exit 1 if any");
  parser.add_count("--group", kMaxGroupSize, flags.runner_options.group_size,
                   "files per group; default: what fits, up to 64");
  parser.add_duration("--device-timeout", flags.runner_options.device_timeout_s,
                      "time limit for a hung GPU");
  RunArguments run_arguments;
  const Strings input_paths =
      parse_run_flags(parser, arguments, run_arguments, request.built_in_names);
  if (input_paths.size() != 1)
    throw UsageError("batch takes one directory or manifest: kbench batch generated/");
  if (run_arguments.profile)
    throw UsageError("batch does not support --profile; use kbench PROBLEM FILE --profile");
  if (run_arguments.options.seeds.size() > 1) throw UsageError("--seed: a batch takes one seed");
  if (parser.was_given("--out") && fs::path(flags.output_path).extension() != ".jsonl") {
    throw UsageError(
        "--out {}: a journal's name ends in .jsonl; `kbench leaderboard` converts it to other "
        "formats",
        flags.output_path);
  }
  request.input_path = input_paths[0];
  for (const auto& [name, value] : untrimmed_params)
    request.params[boost::trim_copy(name)] = boost::trim_copy(value);
  request.has_explicit_seed = parser.was_given("--seed");
  request.with_torch = run_arguments.with_torch;
  request.options = run_arguments.options;
  return flags;
}

ExitCode print_remaining_count(const Batch& batch, const fs::path& journal_path) {
  const Journal journal(journal_path, Journal::Access::read);
  const auto remaining_count = std::ranges::count_if(
      batch.entries, [&](const BatchEntry& entry) { return !journal.find_current_record(entry); });
  print_output(fmt::format("{} of {} entries are left\n", remaining_count, batch.entries.size()));
  return remaining_count == 0 ? ExitCode::ok : ExitCode::failed;
}

std::string format_verdict_counts(const std::map<std::string, VerdictCounts>& counts_by_problem) {
  std::size_t width = 0;
  for (const auto& [problem, counts] : counts_by_problem) width = std::max(width, problem.size());
  std::string text;
  for (const auto& [problem, counts] : counts_by_problem) {
    Strings parts;
    for (const auto& [verdict, count] : counts) {
      parts.push_back(fmt::format("{} {}", count, to_string(verdict)));
    }
    text += fmt::format("{:{}}  {}\n", replace_control_characters(problem), width, join(parts));
  }
  return text;
}

}  // namespace

ExitCode execute_batch(const Strings& arguments) {
  BatchFlags flags = parse_batch_arguments(arguments);
  Batch batch = read_batch(flags.request);
  const fs::path journal_path = flags.output_path.empty() ? get_default_journal_path(flags.request)
                                                          : fs::path(flags.output_path);
  if (flags.dry_run) return print_remaining_count(batch, journal_path);
  batch.request.options.report_paths = {journal_path, kResultsDirectory};
  std::error_code ignored_error;  // Journal reports the failure when it opens the file.
  fs::create_directories(journal_path.parent_path(), ignored_error);
  Journal journal(journal_path, Journal::Access::append);
  print_message("journal: " + journal_path.string());

  std::map<std::string, VerdictCounts> counts_by_problem;
  bool any_failed = false;
  UncheckedFiles unchecked_files;
  const Stopwatch timer;
  const std::size_t evaluated_count =
      run_batch(batch, journal, flags.runner_options, [&](const Record& record) {
        ++counts_by_problem[record.result.problem][record.result.verdict];
        any_failed |= record.result.is_failure();
        unchecked_files.add(record.result);
        if (flags.format == "jsonl") print_output(render_record(record));
      });
  if (flags.format == "table") print_output(format_verdict_counts(counts_by_problem));
  print_message(fmt::format("{} entries; {} evaluated in {:.1f} s", batch.entries.size(),
                            evaluated_count, timer.get_elapsed_s()));
  const bool has_subdirectory_key = std::ranges::any_of(batch.entries, [](const BatchEntry& entry) {
    return entry.meta.contains(kSubdirectoryMetaKey);
  });
  print_message(fmt::format(
      "rankings and failure reasons: kbench leaderboard {}{}", shell_quote(journal_path.string()),
      has_subdirectory_key ? fmt::format(" --by {}", kSubdirectoryMetaKey) : ""));
  if (any_failed) return ExitCode::failed;
  unchecked_files.throw_if_any();
  return ExitCode::ok;
}

}  // namespace kbench
