// release_0_1/ contains a report and a journal that version 0.1.0 wrote. Every release must read
// them.

#include <algorithm>

#include "device/device.hpp"
#include "importers/catalog.hpp"
#include "result/report_files.hpp"
#include "result/report_json.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

class StoredFilesTest : public Workspace {
 protected:
  void SetUp() override {
    fs::copy(get_checkout_directory() / "tests/result/release_0_1", get_path());
  }

  // Expects every field of `stored` to be unchanged after `report` is serialized again.
  static void expect_preserved(const Json& stored, const Report& report, std::size_t index) {
    const Json written = parse_json(render_json(report))["results"].at(index);
    for (const auto& [key, value] : stored.items()) {
      if (std::ranges::contains(Strings{"entry", "key", "group", "schema", "environment", "texts"},
                                key))
        continue;
      EXPECT_EQ(written.at(key), value) << key;
    }
  }
};

TEST_F(StoredFilesTest, ReadsEveryFieldOfReportAndJournal) {
  const Json stored_results = parse_json(read_file(get_path("report.json")))["results"];
  const Report report = read_reports({get_path("report.json")}).at(0);
  ASSERT_EQ(report.results.size(), 6);
  for (std::size_t i = 0; i < stored_results.size(); ++i)
    expect_preserved(stored_results[i], report, i);

  const Strings lines = split(read_file(get_path("journal.jsonl")), "\n");
  const Report group = read_reports({get_path("journal.jsonl")}).at(0);
  ASSERT_EQ(group.results.size(), lines.size() - 1);
  for (std::size_t i = 0; i < group.results.size(); ++i)
    expect_preserved(parse_json(lines[i]), group, i);
}

TEST_F(StoredFilesTest, BaselineStillGatesAndMergesWithNewResults) {
  Report baseline = read_reports({get_path("report.json")}).at(0);
  baseline.environment["device"] = open_cpu_device()->get_info().name;
  write_text("report.json", render_json(baseline));
  const std::string file = "gen/vector_add/alpha/k.cpp";
  write_text(file, make_vector_add_source("a[i] - b[i]"));
  const CommandResult result = run_on_cpu(
      "vector_add --n 1000 --baseline report.json --threshold 1e6% --out new.json " + file);
  const Json changes = parse_json(result.out)["comparison"]["changes"];
  EXPECT_TRUE(std::ranges::any_of(changes, [](const Json& change) {
    return change["variant"] == "k" && change["status"] == "broken";
  })) << changes;
  // The stored result has no fingerprint, and must still share a row with a new run of its source.
  const auto stored = std::ranges::find(baseline.results, "k", &Result::variant);
  ASSERT_NE(stored, baseline.results.end());
  write_text(file, baseline.sources.at(stored->sources.at(0).hash));
  ASSERT_EQ(run_on_cpu("vector_add --n 1000 --out same.json " + file).exit_code, 0);
  EXPECT_EQ(
      run_shell("kbench leaderboard report.json same.json --format csv | grep -c ,k,pass").out,
      "1\n");
}

TEST_F(StoredFilesTest, BuiltInProblemsKeepTheirHashes) {
  const Labels released_hashes{{"gemm", "23db3b9b13475e9380ceeddec1a56572"},
                               {"gemm_max_subtract_gelu", "92ea6f5ca9b757c8bd44f1c501c5e4fd"},
                               {"layernorm", "55a22f70de8d5c30b198195096b95e81"},
                               {"prefix_sum", "8ac6bbd0106f57a3a23fe75151e5089a"},
                               {"reduce_sum", "c25ac92e5608537cba33dcf41ee74a1e"},
                               {"softclip", "e784aaf33904587699128cd744022bc2"},
                               {"softmax", "2d1d4a1e878d5a18a3e488b0f71df9c4"},
                               {"softmax_rows", "be7247d7aef25b11b1a8de9319a0701b"},
                               {"transpose", "7ba272ba2c9f537d837abb908e77bb7a"},
                               {"vector_add", "11a9f5221da05a8c94fa52a15ac48779"}};
  for (const auto& [name, hash] : released_hashes)
    EXPECT_EQ(load_jobs(name)[0].problem->hash, hash) << name;
}

}  // namespace
}  // namespace kbench
