#include "problem/trials.hpp"

#include "importers/catalog.hpp"
#include "problem/variants.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Job make_softmax_job(std::map<std::string, Strings> sweep = {}) {
  Job job = load_jobs("softmax")[0];
  job.sweep = std::move(sweep);
  return job;
}

Strings list_trial_labels(TrialCoverage coverage) {
  Strings labels;
  for (const Trial& trial :
       plan_trials(expand_cases(make_softmax_job({{"n", {"500"}}}))[0], coverage))
    labels.push_back(trial.get_label());
  return labels;
}

TEST(SweepTest, ExpandsToEachDistinctCombinationOnce) {
  Strings labels;
  for (const Case& problem_case :
       expand_cases(make_softmax_job({{"n", {"1e3", "1000", "8"}}, {"dtype", {"f16", "f32"}}})))
    labels.push_back(problem_case.get_label());
  EXPECT_THAT(labels, ElementsAre("n=1000 dtype=f16", "n=1000 dtype=f32", "n=8 dtype=f16",
                                  "n=8 dtype=f32"));
}

TEST(TrialsTest, PlanStartsWithTimedTrialAndIncludesEdgeShapesAndNamedCases) {
  const Strings labels = list_trial_labels({});
  EXPECT_EQ(labels[0], "n=500 dtype=f32, normal inputs");
  EXPECT_THAT(labels, Contains("n=1025 dtype=f32, very-negative inputs"));
  EXPECT_THAT(labels, Contains("n=3 dtype=f32, far-apart inputs"));
  EXPECT_THAT(labels, Not(Contains(HasSubstr("masked"))));
  EXPECT_THAT(labels, Not(Contains(HasSubstr("misaligned"))));
}

TEST(TrialsTest, StrictCoverageAddsMaskedInputsAndMisalignedPointers) {
  const Strings labels = list_trial_labels({true, false});
  EXPECT_THAT(labels, Contains("n=500 dtype=f32, masked inputs"));
  EXPECT_THAT(labels, Contains("n=33 dtype=f32, normal inputs, misaligned pointers"));
}

TEST(TrialsTest, TimedShapeOnlyKeepsEveryInputFamily) {
  EXPECT_THAT(list_trial_labels({false, true}), testing::Each(testing::StartsWith("n=500 ")));
  EXPECT_EQ(list_trial_labels({false, true}).size(), 5);
}

using VariantNamingTest = Workspace;

TEST_F(VariantNamingTest, NamesAreUniqueAndEachDefineCombinationIsAVariant) {
  write_text("a/tuned.cu", "");
  write_text("b/tuned.cpp", "");
  Job job = make_softmax_job();
  job.variants = {"cpu"};
  job.files = {get_path("a/tuned.cu"), get_path("b/tuned.cpp")};
  EXPECT_THAT(get_names(select_variants(job, {})), ElementsAre("cpu", "tuned-2", "tuned-3"));
  job.files.pop_back();
  const std::vector<Variant> variants = select_variants(job, {{}, {"B=1,2", "FAST"}});
  EXPECT_THAT(get_names(variants), ElementsAre("cpu", "tuned[B=1]", "tuned[B=2]"));
  EXPECT_THAT(variants[2].build_spec.defines, ElementsAre("B=2", "FAST=1"));
}

}  // namespace
}  // namespace kbench
