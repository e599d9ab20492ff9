// Checks the built-in variants at shapes that cover each of their code paths.
#include <fmt/core.h>

#include "build/toolchain.hpp"
#include "support/workspace.hpp"
#include "verify/sanitizer.hpp"

namespace kbench {
namespace {

struct ProblemShapes {
  std::string problem;
  Strings dtypes;
  Strings param_names;
  // Each element has one value for each of `param_names`. The first is small enough for every test.
  std::vector<std::vector<long>> sizes;
};

void PrintTo(const ProblemShapes& shapes, std::ostream* out) { *out << shapes.problem; }

std::vector<ProblemShapes> list_problem_shapes() {
  const Strings all_dtypes{"f32", "bf16", "f16"};
  const std::vector<std::vector<long>> vector_sizes{{50'001}, {1'000'003}, {5'000'001}};
  const std::vector<std::vector<long>> row_sizes{
      {37, 1001},    {57, 152},     {700, 292},    {3000, 38},    {40, 9223},     {400'000, 8},
      {9, 2048},     {300, 4000},   {70'000, 24},  {900, 999},    {150'001, 3},   {90'001, 7},
      {41, 5},       {40'000, 72},  {20'001, 33},  {50'001, 13},  {20'000, 128},  {5001, 1000},
      {2000, 1500},  {700, 4099},   {100, 50'257}, {67, 200'001}, {170, 200'001}, {8200, 1025},
      {500, 20'001}, {20, 400'003}, {3, 100'001},  {2, 4'400'001}};
  return {
      {"softmax", all_dtypes, {"n"}, {{50'001}, {1001}, {1'000'003}, {3'000'001}, {5'000'001}}},
      {"softmax_rows", all_dtypes, {"rows", "cols"}, row_sizes},
      {"layernorm", all_dtypes, {"rows", "cols"}, row_sizes},
      {"softclip", all_dtypes, {"n"}, {{50'001}, {8'400'003}}},
      {"vector_add", {"f32"}, {"n"}, {{50'001}, {1'100'003}}},
      {"reduce_sum", {"f32"}, {"n"}, vector_sizes},
      {"prefix_sum", {"f32"}, {"n"}, vector_sizes},
      {"transpose",
       {"f32"},
       {"rows", "cols"},
       {{301, 403},
        {1, 70'001},
        {2, 99'001},
        {5, 200'001},
        {200'001, 5},
        {9, 9001},
        {20, 40'001},
        {40'001, 20},
        {1024, 777},
        {131, 5001},
        {1001, 2003},
        {1001, 3003},
        {24, 270'001},
        {270'001, 24},
        {2048, 3101},
        {131, 49'001},
        {2501, 2603}}},
      {"gemm",
       all_dtypes,
       {"m", "k", "n"},
       {{70, 130, 90},
        {1, 300'001, 1},
        {2000, 900, 2},
        {1000, 12, 1000},
        {1301, 57, 2003},
        {40, 9000, 52},
        {200, 5000, 136},
        {300, 3001, 1001},
        {1000, 2056, 1000},
        {2100, 520, 2008},
        {1000, 1032, 2600},
        {1100, 1031, 1301}}},
      {"gemm_max_subtract_gelu",
       {"f32"},
       {"batch", "in_features", "out_features"},
       {{128, 512, 1024}, {33, 128, 250}, {100, 1100, 1000}, {70, 130, 90}, {1100, 1031, 1301}}}};
}

// Returns a suite of the first `shape_count` shapes of `shapes`. The first shape uses up to three
// dtypes and the others up to two, in both cases limited to `max_dtype_count`.
std::string make_suite_json(const ProblemShapes& shapes, std::size_t shape_count,
                            std::size_t max_dtype_count) {
  Json cases = Json::array();
  for (std::size_t i = 0; i < std::min(shape_count, shapes.sizes.size()); ++i) {
    Json params{{"dtype", shapes.dtypes}};
    while (params["dtype"].size() > std::min<std::size_t>(max_dtype_count, i == 0 ? 3 : 2))
      params["dtype"].erase(params["dtype"].size() - 1);
    for (std::size_t j = 0; j < shapes.param_names.size(); ++j)
      params[shapes.param_names[j]] = shapes.sizes[i][j];
    cases.push_back({{"problem", shapes.problem}, {"params", params}});
  }
  return dump_json({{"cases", cases}});
}

void expect_all_variants_pass(const CommandResult& command_result) {
  EXPECT_EQ(command_result.exit_code, 0) << command_result.err;
  for (const Json& result : command_result.get_results()) {
    const bool expect_skipped = result["variant"] == "cudnn" && !has_library("cudnn");
    EXPECT_EQ(result["verdict"], expect_skipped ? "skipped" : "pass")
        << result["variant"] << result["reason"] << result["repeat"];
  }
}

std::string get_problem_name(const testing::TestParamInfo<ProblemShapes>& info) {
  return info.param.problem;
}

class BuiltInVariantTest : public Workspace, public testing::WithParamInterface<ProblemShapes> {};

TEST_P(BuiltInVariantTest, CpuVariantPassesStrictCheck) {
  write_text("suite.json", make_suite_json(GetParam(), 1, 3));
  expect_all_variants_pass(run_on_cpu("suite.json --variant cpu --strict"));
}

INSTANTIATE_TEST_SUITE_P(Cpu, BuiltInVariantTest, testing::ValuesIn(list_problem_shapes()),
                         get_problem_name);

class GpuBuiltInVariantTest : public GpuWorkspace,
                              public testing::WithParamInterface<ProblemShapes> {};

TEST_P(GpuBuiltInVariantTest, AllVariantsPass) {
  write_text("suite.json", make_suite_json(GetParam(), 1, 3));
  expect_all_variants_pass(run_on_gpu("suite.json"));
}

TEST_P(GpuBuiltInVariantTest, TunedVariantPassesStrictCheckOnEveryCodePath) {
  write_text("suite.json", make_suite_json(GetParam(), 1, 3));
  expect_all_variants_pass(run_on_gpu("suite.json --variant tuned --strict"));
  write_text("suite.json", make_suite_json(GetParam(), SIZE_MAX, 2));
  expect_all_variants_pass(run_on_gpu("suite.json --variant tuned --strict --shapes timed"));
}

TEST_P(GpuBuiltInVariantTest, TunedVariantPassesComputeSanitizer) {
  if (const std::string skip_reason = get_exception_message(get_sanitizer_program);
      !skip_reason.empty())
    GTEST_SKIP() << skip_reason;
  write_text("suite.json", make_suite_json(GetParam(), 1, 1));
  expect_all_variants_pass(run_on_gpu("suite.json --variant tuned --sanitize"));
}

INSTANTIATE_TEST_SUITE_P(Gpu, GpuBuiltInVariantTest, testing::ValuesIn(list_problem_shapes()),
                         get_problem_name);

}  // namespace
}  // namespace kbench
