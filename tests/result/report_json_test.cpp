#include "result/report_json.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "result/report_files.hpp"
#include "result/synthetic.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;

// Never edit schema_1.json: it represents the reports that users have stored.
std::string read_schema_1_report() {
  return read_file(get_checkout_directory() / "tests/result/schema_1.json");
}

std::string round_trip_report(std::string_view text) { return render_json(parse_report(text)); }

std::string get_error_after_replacing(const std::string& from, const std::string& to) {
  return get_exception_message(
      [&] { parse_report(boost::replace_first_copy(read_schema_1_report(), from, to)); });
}

TEST(ReportJsonTest, PreservesEveryValueOfSchema1) {
  const Json actual = parse_json(round_trip_report(read_schema_1_report())).flatten();
  const Json expected = parse_json(read_schema_1_report()).flatten();
  ASSERT_GT(expected.size(), 80);
  for (const auto& [pointer, value] : expected.items())
    EXPECT_EQ(actual.value(pointer, Json("absent")), value) << pointer;
}

TEST(ReportJsonTest, RoundTripsArbitraryStringsAndNumbers) {
  std::mt19937 rng(1);
  for (int i = 0; i < 200; ++i) {
    const double time_us = std::lognormal_distribution(3.0, 3.0)(rng);
    Report report =
        make_report({with_meta(make_passing_result(generate_random_text(rng), time_us),
                               {{generate_random_text(rng), generate_random_text(rng)}})});
    report.sources[generate_random_text(rng)] = generate_random_text(rng);
    const Report parsed = parse_report(render_json(report));
    EXPECT_EQ(parsed.results.at(0).variant, report.results[0].variant);
    EXPECT_EQ(parsed.results.at(0).meta, report.results[0].meta);
    EXPECT_EQ(parsed.results.at(0).samples_us, report.results[0].samples_us);
    EXPECT_EQ(parsed.sources, report.sources);
  }
}

TEST(ReportJsonTest, WritesOneResultPerLineAndIntegersWithoutFraction) {
  const Strings lines = split(
      render_json(make_report({make_passing_result("a", 10), make_passing_result("b", 20)})), "\n");
  EXPECT_EQ(lines.at(0), R"({"schema": 1, "seed": 0, "interrupted": false,)");
  EXPECT_THAT(lines.at(3), HasSubstr(R"("time_us":10,)"));
  EXPECT_THAT(lines.at(4), HasSubstr(R"("time_us":20,)"));
}

TEST(ReportJsonTest, EmbedsComparisonAsJsonObject) {
  const std::string comparison = R"({"kind": "comparison", "changes": [{"new_us": 1.5}]})";
  EXPECT_EQ(parse_json(render_json(make_report({}), comparison))["comparison"],
            parse_json(comparison));
}

TEST(ReportJsonTest, AcceptsBomCrlfAndIndentation) {
  const std::string windows_text =
      "\xef\xbb\xbf" +
      boost::replace_all_copy(parse_json(read_schema_1_report()).dump(4), "\n", "\r\n");
  EXPECT_EQ(round_trip_report(windows_text), round_trip_report(read_schema_1_report()));
}

TEST(ReportJsonTest, AcceptsIntegersWrittenAsFloats) {
  Json flattened = parse_json(read_schema_1_report()).flatten();
  for (Json& value : flattened) value = value.is_number() ? Json(value.get<double>()) : value;
  const Report report = parse_report(flattened.unflatten().dump());
  EXPECT_EQ(render_json(report), round_trip_report(read_schema_1_report()));
  EXPECT_EQ(report.results.at(0).params, parse_report(read_schema_1_report()).results.at(0).params);
}

TEST(ReportJsonTest, IgnoresUnknownKeys) {
  const std::string extended_text = boost::replace_all_copy(read_schema_1_report(), "\"seed\"",
                                                            R"("later": [{"a": [null]}], "seed")");
  EXPECT_EQ(round_trip_report(extended_text), round_trip_report(read_schema_1_report()));
}

TEST(ReportJsonTest, RejectsEveryTruncatedReport) {
  const std::string text = read_schema_1_report();
  for (std::size_t size = 0; size < text.rfind('}'); ++size) {
    ASSERT_THAT(get_exception_message([&] { parse_report(text.substr(0, size)); }),
                HasSubstr("truncated"))
        << size;
  }
}

TEST(ReportJsonTest, ErrorNamesInvalidField) {
  EXPECT_THAT(get_error_after_replacing("5.4,", "\"fast\","),
              HasSubstr("results[0].time_us: it must be a number"));
  EXPECT_THAT(get_error_after_replacing("5.4,", "null,"), HasSubstr("results[0]: time_us"));
  EXPECT_THAT(get_error_after_replacing("5.43]", "5.43,6]"), HasSubstr("results[0].time_ci_us[2]"));
  EXPECT_THAT(get_error_after_replacing("5.43]", "5.38]"), HasSubstr("results[0]: time_ci_us"));
  EXPECT_THAT(get_error_after_replacing("\"verdict\"", "\"v\""), HasSubstr("results[0]: verdict"));
  EXPECT_THAT(get_error_after_replacing("\"rank\":1", "\"rank\":4294967297"),
              HasSubstr("results[0].rank"));
  EXPECT_THAT(get_error_after_replacing("build-error", "fine"), HasSubstr("results[1].verdict"));
  EXPECT_THAT(get_error_after_replacing("\"device\"", "\"card\""), HasSubstr("environment.device"));
}

TEST(ReportJsonTest, RejectsNewerSchemaAndOtherJsonDocuments) {
  EXPECT_THAT(get_exception_message([] { parse_report(R"({"results": [7], "schema": 2})"); }),
              HasSubstr("newer kbench"));
  for (const char* text :
       {"[]", "7", "null", R"({"benchmarks": []})", R"({"schema": "1", "results": []})"}) {
    EXPECT_THAT(get_exception_message([&] { parse_report(text); }),
                HasSubstr("not a kbench report"))
        << text;
  }
  EXPECT_THAT(get_exception_message([] { parse_report(std::string(1 << 20, '[')); }),
              HasSubstr("limit of 32"));
}

using ReportFilesTest = Workspace;

TEST_F(ReportFilesTest, FindReportsSkipsDuplicateHiddenAndDerivedFiles) {
  write_text("runs/old/a.json", read_schema_1_report());
  write_text("runs/a.gbench.json", "{}");
  write_text("runs/board.json", R"({"kind": "leaderboard"})");
  write_text("runs/indented.json", "{\r\n  \"kind\": \"comparison\"}");
  write_text("runs/._a.json", "");
  write_text("runs/.ipynb_checkpoints/a.json", read_schema_1_report());
  write_text("runs/notes.md", "");
  EXPECT_EQ(find_reports({get_path("runs"), get_path("runs/./old/a.json")}),
            Paths{get_path("runs/old/a.json")});
}

TEST_F(ReportFilesTest, ReadsOneReportFromEachJsonlLine) {
  const std::string line = parse_json(read_schema_1_report()).dump() + "\r\n";
  write_text("A.JSONL", line + "\r\n" + line);
  EXPECT_EQ(read_reports(find_reports({get_path()})).size(), 2);
  write_text("a.jsonl", line + line.substr(0, 99));
  EXPECT_THAT(get_exception_message([&] { read_reports({get_path("a.jsonl")}); }),
              HasSubstr("a.jsonl:2: "));
}

}  // namespace
}  // namespace kbench
