// A result may be reused, replaced or merged only if the program and the settings are identical.
#include <algorithm>

#include "batch/batch_workspace.hpp"
#include "importers/catalog.hpp"
#include "python/torch_workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;

constexpr const char* kCorrectHeader = "#define FACTOR 1\n";
constexpr const char* kWrongHeader = "#define FACTOR 2\n";

class FingerprintTest : public BatchWorkspace {
 protected:
  void add_entry(const std::string& name, const std::string& include) const {
    write_text("in/vector_add/" + name + ".cpp",
               make_vector_add_source("a[i] + FACTOR * b[i]", "#include " + include));
  }

  // Returns the sorted verdicts of the leaderboard's variants, excluding built-in variants.
  [[nodiscard]] Strings list_ranked_verdicts() const {
    Strings verdicts;
    const Json leaderboard = parse_json(run_shell("kbench leaderboard j.jsonl --format json").out);
    for (const Json& ranking : leaderboard["boards"]) {
      for (const Json& result : ranking["results"]) {
        if (!result["built_in"]) verdicts.push_back(result["verdict"]);
      }
    }
    std::ranges::sort(verdicts);
    return verdicts;
  }
};

TEST_F(FingerprintTest, SeparatesEqualSourcesWithDifferentHeaders) {
  for (const std::string name : {"alpha", "beta", "gamma"}) {
    add_entry(name + "/k", "\"factor.h\"");
    write_text("in/vector_add/" + name + "/factor.h",
               name == "alpha" ? kWrongHeader : kCorrectHeader);
  }
  write_text("in/vector_add/gamma/unused.h", "");
  EXPECT_EQ(run_batch().exit_code, 1);
  EXPECT_EQ(list_ranked_verdicts(), (Strings{"pass", "wrong"}));
}

TEST_F(FingerprintTest, ReevaluatesWhenHeaderOnSearchPathChanges) {
  add_entry("k", "<lib/factor.h>");
  fs::create_directories(get_path("first/lib"));
  fs::create_directories(get_path("second/lib"));
  const auto get_verdict = [this] {
    return parse_verdicts(
        run_shell("CPATH=third " + make_batch_command("in --flags='-I first -isystem second'"))
            .out)["k"];
  };
  write_text("third/lib/factor.h", kCorrectHeader);
  EXPECT_EQ(get_verdict(), "pass");
  write_text("third/lib/factor.h", kWrongHeader);
  EXPECT_EQ(get_verdict(), "wrong");
  write_text("second/lib/factor.h", "#include <absent.h>");
  EXPECT_EQ(get_verdict(), "build-error");
  write_text("second/lib/factor.h", kCorrectHeader);
  EXPECT_EQ(get_verdict(), "pass");
  write_text("first/lib/factor.h", kWrongHeader);
  EXPECT_EQ(get_verdict(), "wrong");
  const std::string original_journal = read_journal_text();
  EXPECT_EQ(get_verdict(), "wrong");
  EXPECT_EQ(read_journal_text(), original_journal);
}

TEST_F(FingerprintTest, KeepsSeparateResultsForDifferentSettings) {
  write_text("in/vector_add/k.cpp",
             make_vector_add_source(R"(getenv("FAIL") ? 0 : a[i] + b[i])", "#include <stdlib.h>"));
  for (const char* flags : {"--env FAIL=1", "", "--strict", "--cache hot"}) {
    EXPECT_THAT(run_batch(std::string("in ") + flags).err, HasSubstr("1 evaluated"));
  }
  EXPECT_EQ(list_ranked_verdicts(), (Strings{"pass", "pass", "pass", "wrong"}));
}

TEST_F(FingerprintTest, ProblemHashCoversHeadersOfReference) {
  ASSERT_EQ(run_shell("kbench new --problem p && sed -i '1i #include \"factor.h\"' p/reference.cpp")
                .exit_code,
            0);
  const auto get_hash = [this] { return load_jobs(get_path("p/p.json"))[0].problem->hash; };
  write_text("p/factor.h", kCorrectHeader);
  const std::string hash = get_hash();
  write_text("p/unused.h", "");
  EXPECT_EQ(get_hash(), hash);
  write_text("p/factor.h", kWrongHeader);
  EXPECT_NE(get_hash(), hash);
}

TEST_F(FingerprintTest, FollowsSymlinkedDirectoriesWithoutLooping) {
  write_text("external/k.cpp", make_vector_add_source("a[i] - b[i]"));
  ASSERT_EQ(
      run_shell("mkdir -p in/vector_add; ln -s $PWD/external in/vector_add/beta; ln -s $PWD/in "
                "external/loop")
          .exit_code,
      0);
  EXPECT_EQ(parse_verdicts(run_batch().out), (VerdictsByVariant{{"k", "wrong"}}));
  EXPECT_EQ(run_shell("cp j.jsonl external; kbench leaderboard in").exit_code, 0);
  fs::remove_all(get_path("external"));
  EXPECT_THAT(run_batch().err, HasSubstr("cannot read in/vector_add/beta"));
}

using PythonFingerprintTest = TorchWorkspace<false>;

TEST_F(PythonFingerprintTest, ReevaluatesWhenFileOnModulePathChanges) {
  write_text("in/vector_add/k.py", "import mylib\ndef forward(a, b): return a + mylib.factor * b");
  write_text("lib/mylib.py", "factor = int(open(__file__[:-2] + 'txt').read())");
  const auto get_verdict = [this] {
    return parse_verdicts(run_shell("PYTHONPATH=lib kbench batch in --format jsonl --variant none" +
                                    kSmallCaseFlags + get_common_flags())
                              .out)["k"];
  };
  write_text("lib/mylib.txt", "1");
  EXPECT_EQ(get_verdict(), "pass");
  write_text("lib/mylib.txt", "2");
  EXPECT_EQ(get_verdict(), "wrong");
}

}  // namespace
}  // namespace kbench
