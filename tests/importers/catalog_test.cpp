#include "importers/catalog.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "problem/trials.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class ConfigTest : public Workspace {
 protected:
  void SetUp() override {
    ASSERT_EQ(run_shell("kbench new --problem p").exit_code, 0);
    text_ = read_file(get_path("p/p.json"));
  }

  [[nodiscard]] Job load_config(const std::string& text) const {
    write_text("p/p.json", text);
    return load_jobs(get_path("p/p.json")).at(0);
  }

  // Returns the error that results from replacing the first `old_text` in the config by `new_text`.
  [[nodiscard]] std::string get_error_after_edit(const std::string& old_text,
                                                 const std::string& new_text) const {
    return get_exception_message([&] {
      plan_trials(
          expand_cases(load_config(boost::replace_first_copy(text_, old_text, new_text)))[0], {});
    });
  }

  std::string text_;
};

TEST_F(ConfigTest, HashIgnoresBomCrlfAndComments) {
  const std::string hash = load_config(text_).problem->hash;
  EXPECT_EQ(load_config("\xef\xbb\xbf" + text_).problem->hash, hash);
  EXPECT_EQ(load_config(boost::replace_all_copy(text_, "\n", "\r\n")).problem->hash, hash);
  EXPECT_EQ(load_config("/* a */" + text_ + "// b").problem->hash, hash);
}

TEST_F(ConfigTest, SortingKeysPreservesHashAndFirstEntries) {
  boost::replace_first(text_, R"("wide")", R"("broad")");
  boost::replace_first(text_, R"("n"]},
  "reference")",
                       R"("n"], "solution": ["output", "input", "n"]}, "reference")");
  const Job sorted_job = load_config(nlohmann::json::parse(text_, nullptr, true, true).dump());
  EXPECT_THAT(get_names(sorted_job.problem->entry_points), ElementsAre("solve", "solution"));
  EXPECT_THAT(get_names(sorted_job.problem->families), ElementsAre("normal", "broad"));
  EXPECT_EQ(sorted_job.problem->hash, load_config(text_).problem->hash);
}

TEST_F(ConfigTest, HashCoversReferenceButNotVariants) {
  const std::string hash = load_config(text_).problem->hash;
  EXPECT_EQ(load_config(boost::replace_first_copy(text_, "\"naive\"", "\"plain\"")).problem->hash,
            hash);
  write_text("p/reference.cpp", "// other");
  EXPECT_NE(load_config(text_).problem->hash, hash);
}

TEST_F(ConfigTest, ErrorsNameTheFileTheFieldAndTheFix) {
  EXPECT_THAT(get_error_after_edit("\"tensors\"", "\"tensor\""),
              AllOf(HasSubstr("p.json"), HasSubstr("Did you mean 'tensors'?")));
  EXPECT_THAT(get_error_after_edit("\"name\"", "\"name\": \"a\", \"name\""),
              HasSubstr("\"name\" is repeated"));
  EXPECT_THAT(get_error_after_edit("\"params\":", "\"params\""), HasSubstr("line 5"));
  EXPECT_THAT(get_error_after_edit("1025}", "1025},"), HasSubstr("remove the comma before it"));
  EXPECT_THAT(get_error_after_edit("\"std\": 100", R"("kind": "uniform", "low": 5)"),
              HasSubstr(R"(families.wide: "low" is 5, which is greater than "high", 1)"));
  EXPECT_THAT(get_error_after_edit("\"2^20\"", "0.5"),
              HasSubstr(R"(params.n: a default of 0.5 needs "type")"));
  EXPECT_THAT(get_error_after_edit("reference.cpp", "missing.cpp"),
              AllOf(HasSubstr("reference: "), HasSubstr("missing.cpp: No such file")));
  EXPECT_THAT(get_error_after_edit("\"in\"", "\"inn\""),
              AllOf(HasSubstr("tensors.input.role"), HasSubstr("Did you mean 'in'?")));
  EXPECT_THAT(get_error_after_edit("[\"n\"]", "\"n\""),
              HasSubstr("tensors.input.shape: expected array"));
  EXPECT_THAT(get_error_after_edit("[\"n\"]", "[\"m\"]"), HasSubstr("tensors.input: 'm' uses m"));
  EXPECT_THAT(get_error_after_edit("[\"n\"]", "[\"n - 1\"]"), HasSubstr("must be at least 1"));
  EXPECT_THAT(get_error_after_edit("[\"input\", ", "["),
              HasSubstr("list the tensor 'input' exactly once"));
  EXPECT_THAT(get_error_after_edit("{\"n\": 1}", "{\"n\": 0}"),
              HasSubstr("edge_shapes: '0' is too small"));
  EXPECT_THAT(get_error_after_edit("\"role\": \"in\"", R"("role": "in", "type": "i32")"),
              HasSubstr("needs \"values\""));
  EXPECT_THAT(
      get_error_after_edit(
          "\"edge_shapes\"",
          R"("named_cases": {"c": {"params": {"n": 3}, "inputs": {"input": [1]}}}, "edge_shapes")"),
      HasSubstr("named_cases.c: input has 3 elements, but its list has 1"));
}

TEST_F(ConfigTest, RejectsOversizedAndMalformedJson) {
  EXPECT_THAT(get_exception_message([&] { return load_config(std::string(500'000, '[')); }),
              HasSubstr("levels deep"));
  EXPECT_THAT(get_exception_message([&] { return load_config(text_ + std::string(2 << 20, ' ')); }),
              HasSubstr("limit"));
  EXPECT_THAT(get_exception_message([&] { return load_config(""); }), HasSubstr("not valid JSON"));
  EXPECT_THAT(get_exception_message([&] { return load_config("[]"); }),
              HasSubstr("expected object"));
}

TEST_F(ConfigTest, DirectoryTargetResolvesToItsConfig) {
  EXPECT_EQ(load_jobs(get_path("p/")).at(0).problem->target, get_path("p/p.json"));
  EXPECT_THAT(run_shell("kbench p").err, HasSubstr("For the directory, write p/"));
}

TEST_F(ConfigTest, SuitePathsAreRelativeToTheSuiteFile) {
  write_text(
      "p/suite.json",
      R"({"cases": [{"problem": "p.json", "params": {"n": [10, "2^5"]}, "files": ["cpu.cpp"]},
                                      {"problem": "softmax", "params": {"dtype": "f16"}}]})");
  const std::vector<Job> jobs = load_jobs(get_path("p/suite.json"));
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(expand_cases(jobs[0]).at(1).get_label(), "n=32 dtype=f32");
  EXPECT_THAT(jobs[0].files, ElementsAre(get_path("p/cpu.cpp")));
  EXPECT_EQ(expand_cases(jobs[1]).at(0).get_label(), "n=1000000 dtype=f16");

  write_text("p/suite.json", R"({"cases": [{"problem": "softmax", "params": {"m": 1}}]})");
  EXPECT_THAT(get_exception_message([&] { load_jobs(get_path("p/suite.json")); }),
              HasSubstr("cases[0]: softmax has no parameter 'm'"));
}

TEST(CatalogTest, SuiteAllContainsEveryBuiltInProblem) {
  Strings names;
  for (const Job& job : load_jobs("all")) names.push_back(job.problem->name);
  EXPECT_THAT(names, testing::UnorderedElementsAreArray(list_problem_names()));
}

}  // namespace
}  // namespace kbench
