#include <algorithm>
#include <boost/property_tree/xml_parser.hpp>

#include "export/render.hpp"
#include "export/table.hpp"
#include "result/ranking.hpp"
#include "result/synthetic.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::size_t count_code_points(const std::string& line) {
  return std::ranges::count_if(line, [](char byte) { return (byte & 0xc0) != 0x80; });
}

TEST(RankingTest, ResultsWithOverlappingIntervalsShareRank) {
  std::vector<Result> results{make_passing_result("c", 20), make_passing_result("b", 10.01),
                              make_failing_result("d"), make_passing_result("a", 10)};
  assign_ranks(results);
  std::vector<std::optional<int>> ranks;
  std::ranges::transform(results, std::back_inserter(ranks), &Result::rank);
  EXPECT_THAT(ranks, ElementsAre(3, 1, std::nullopt, 1));
}

TEST(RankingTest, IntervalOverlapIsNotTransitive) {
  std::vector<Result> results{make_passing_result("a", 10), make_passing_result("b", 10.015),
                              make_passing_result("c", 10.03)};
  assign_ranks(results);
  EXPECT_EQ(results[1].rank, 1);
  EXPECT_EQ(results[2].rank, 3);
}

TEST(TerminalTableTest, ElidesMiddleOfLongNameToFit100Columns) {
  Result result = make_passing_result("mine" + std::string(200, '_') + "[BLOCK=128]", 10);
  result.speedup = {{"cudnn", 2}, {"cpu", 100}};
  const std::string text = render_report(make_report({result}), "table", false);
  for (const std::string& line : split(text, "\n")) EXPECT_LE(count_code_points(line), 100) << line;
  EXPECT_THAT(text, testing::ContainsRegex("mine_+…_*\\[BLOCK=128\\]"));
}

TEST(TerminalTableTest, ShowsTorchSpeedupColumnsWithin100Columns) {
  Result result = make_passing_result("mine", 10);
  result.speedup = {{"torch-eager", 1.7}, {"torch-compile", 0.5}, {"cublas", 2}, {"cpu", 100}};
  const std::string text =
      render_report(make_report({result, make_failing_result("torch-compile")}), "table", false);
  for (const std::string& line : split(text, "\n")) EXPECT_LE(count_code_points(line), 100) << line;
  EXPECT_THAT(text, testing::ContainsRegex("Speedup Native +Speedup Compile"));
  EXPECT_THAT(text, testing::ContainsRegex("1.70x +0.500x"));
}

TEST(TableTest, EscapesArbitraryCellTextInEveryFormat) {
  std::mt19937 rng(1);
  for (int i = 0; i < 300; ++i) {
    const std::string text = generate_random_text(rng);
    const Table table{{{"name"}, {"time", true}}, {{{text, "7"}}}};
    const std::string terminal = render_terminal(table, false);
    EXPECT_EQ(std::ranges::count(terminal, '\n'), 2) << text;
    EXPECT_EQ(terminal.find_first_of("\033\r"), std::string::npos) << text;

    std::string unescaped;  // The special characters that no backslash escapes.
    const std::string row = split(render_markdown(table), "\n").at(2);
    for (std::size_t position = 0; position < row.size(); ++position) {
      if (row[position] == '\\') {
        ++position;
      } else if (std::string_view("|`<>&").contains(row[position])) {
        unescaped += row[position];
      }
    }
    EXPECT_EQ(unescaped, "|||") << text;

    bool is_quoted = false;
    std::string separators;
    for (const char ch : render_csv(table)) {
      is_quoted ^= ch == '"';
      if (!is_quoted && (ch == ',' || ch == '\n')) separators += ch;
    }
    EXPECT_EQ(separators, ",\n,\n") << text;
  }
}

TEST(CsvTest, EscapesFormulasButNotNegativeNumbers) {
  for (const std::string formula : {"=1+1", "+1", "-1", "@SUM(A1)", " =1"}) {
    EXPECT_EQ(render_csv({{{"a"}, {"b", true}}, {{{formula, "-1"}}}}),
              "a,b\n'" + formula + ",-1\n");
  }
}

TEST(MarkdownTest, CodeBlockTextCannotCloseFence) {
  EXPECT_EQ(render_code_block("```\n# big"), "``````text\n```\n# big\n``````\n");
}

TEST(JunitXmlTest, CountsVerdictsAndEscapesText) {
  Result wrong = make_failing_result(kMarkup);
  wrong.reason = "bad byte \xff";
  std::istringstream xml(render_report(
      make_report({make_passing_result("a", 10), wrong, make_failing_result("c", Verdict::crash),
                   make_failing_result("d", Verdict::skipped)}),
      "junit", false));
  EXPECT_THAT(xml.str(), Not(testing::ContainsRegex("\033|<img")));
  EXPECT_EQ(xml.str().find('\xff'), std::string::npos);
  boost::property_tree::ptree tree;
  read_xml(xml, tree);
  for (const char* count : {"failures", "errors", "skipped"}) {
    EXPECT_EQ(tree.get<int>(std::string("testsuites.<xmlattr>.") + count), 1) << count;
  }
  Strings names;
  for (const auto& [tag, test] : tree.get_child("testsuites.testsuite")) {
    if (tag == "testcase") names.push_back(test.get<std::string>("<xmlattr>.name"));
  }
  EXPECT_THAT(names, ElementsAre("a", replace_control_characters(kMarkup), "c", "d"));
  EXPECT_DOUBLE_EQ(tree.get<double>("testsuites.testsuite.testcase.<xmlattr>.time"), 1e-5);
}

TEST(GbenchTest, ExportsEachPassingVariantOnceAndOmitsFailures) {
  Result other_seed = make_passing_result("a", 10);
  other_seed.seed = 2;
  const Json benchmarks = parse_json(
      render_report(make_report({make_passing_result("a", 10), other_seed, make_failing_result("b"),
                                 make_passing_result("c", 1), make_failing_result("c")}),
                    "gbench", false))["benchmarks"];
  ASSERT_EQ(benchmarks.size(), 1);
  EXPECT_EQ(benchmarks[0]["name"], "add/a/n:1000/dtype:f32");
  EXPECT_NEAR(benchmarks[0]["real_time"], 10, 1e-9);
  EXPECT_EQ(benchmarks[0]["time_unit"], "us");
}

TEST(OutputFormatTest, InfersFormatFromFileExtension) {
  EXPECT_EQ(infer_output_format("a.gbench.json", list_report_formats()), "gbench");
  EXPECT_EQ(infer_output_format("a.b.JSON", list_report_formats()), "json");
  EXPECT_EQ(infer_output_format("a.xml", list_report_formats()), "junit");
  EXPECT_THAT(get_exception_message([] { infer_output_format("a.xlsx", list_report_formats()); }),
              HasSubstr(".csv"));
}

}  // namespace
}  // namespace kbench
