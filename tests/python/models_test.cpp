#include "python/model_workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

using ModelProblemTest = ModelWorkspace;

TEST_F(ModelProblemTest, SharesWeightsWithSolutionAndRejectsLowPrecision) {
  const std::string layers = "self.a, self.b = nn.Linear(width, width), nn.BatchNorm1d(width)";
  write_problem(layers, "return self.b(self.a(x))");
  write_solution("reordered", layers,
                 "y = (x[:, None] * self.a.weight).flip(2).sum(2) + self.a.bias; "
                 "return (y - y.mean(0)) / (y.var(0, correction=0) + 1e-5).sqrt() "
                 "* self.b.weight + self.b.bias");
  write_solution("half", layers, "return self.b(self.a(x.half().float()))");
  const CommandResult result = run_kbench("problem.py --variant torch-eager reordered.py half.py");
  EXPECT_EQ(format_outcome(result, "reordered"), "pass");
  EXPECT_GT(result.get_variant_result("reordered")["speedup"].value("torch-eager", 0.0), 0);
  EXPECT_THAT(format_outcome(result, "half"), StartsWith("wrong precision"));
}

TEST_F(ModelProblemTest, WideSoftmaxRejectsZerosAndMissingMaxSubtraction) {
  write_problem("pass", "return x.softmax(1)", "torch.rand(2, 100000)");
  write_solution("zeros", "pass", "return torch.zeros_like(x)");
  write_solution("no_max_subtraction", "pass", "return x.exp() / x.exp().sum(1, keepdim=True)");
  const CommandResult result =
      run_kbench("problem.py --variant none zeros.py no_max_subtraction.py");
  EXPECT_THAT(format_outcome(result, "zeros"), StartsWith("wrong"));
  EXPECT_THAT(format_outcome(result, "no_max_subtraction"), HasSubstr("large inputs"));
  // Each output is near 1e-5, which is below KernelBench's absolute tolerance.
  EXPECT_EQ(result.get_variant_result("zeros")["suite_verdict"], "pass");
  EXPECT_EQ(result.get_variant_result("zeros")["time_us"], nullptr);
}

TEST_F(ModelProblemTest, SupportsIntegersScalarsStateDropoutAndMultipleOutputs) {
  write_problem(
      "self.drop, self.state = nn.Dropout(0.5), torch.randn(width)",
      "self.state = self.state + args[1]; y = self.drop(x.relu_())[args[0]] * self.state; "
      "return y, (y.argmax(1), y.sum(), y > 0)",
      "torch.rand(16, 64), torch.randint(0, 16, (5,)), 0.5");
  EXPECT_EQ(format_outcome(run_kbench("problem.py --variant none problem.py"), "problem"), "pass");
}

TEST_F(ModelProblemTest, SkipsInputFamilyOutsideModelDomain) {
  write_problem("pass", "return x.sqrt()");
  const CommandResult result = run_kbench("problem.py --variant torch-eager");
  EXPECT_EQ(format_outcome(result, "torch-eager"), "pass");
  EXPECT_THAT(result.err, HasSubstr("takes no signed inputs"));
}

TEST_F(ModelProblemTest, ConstantOrRandomOutputIsUnverifiable) {
  for (const char* forward : {"m = x.max(1, keepdim=True).values; return m - m.mean(1, True)",
                              "return x * torch.rand_like(x)"}) {
    write_problem("pass", forward);
    EXPECT_THAT(format_outcome(run_kbench("problem.py --variant torch-eager"), "torch-eager"),
                StartsWith("unverifiable"));
  }
}

TEST_F(ModelProblemTest, NoisyModelStillSeparatesCorrectFromIncorrectOutput) {
  write_problem("pass", "return x.sin() + 0.1 * torch.rand_like(x)", "torch.randn(16, 64)");
  write_solution("zeros", "pass", "return torch.zeros_like(x)");
  const CommandResult result = run_kbench("problem.py --variant torch-eager zeros.py");
  EXPECT_EQ(format_outcome(result, "torch-eager"), "pass");
  EXPECT_THAT(format_outcome(result, "zeros"), StartsWith("wrong"));
}

TEST_F(ModelProblemTest, SweepsModuleConstantsAndCastsToDtype) {
  write_python("problem.py", R"(
class Model(torch.nn.Module):
    def forward(self, x):
        assert x.shape[1] == 2 * x.shape[0]
        return x.cumsum(1)
batch_size = 2**20
width = 2 * batch_size
def get_init_inputs(): return []
def get_inputs(): return [torch.rand(batch_size, width)])");
  write_python("scaled.py", "def forward(x): return x.cumsum(1) * 1.05");
  const CommandResult command_result =
      run_kbench("problem.py --batch-size 8,32 --dtype bf16 --variant torch-eager scaled.py");
  const Json report = parse_json(command_result.out);
  Strings summaries;
  for (const Json& result : report["results"]) {
    summaries.push_back(fmt::format("{} {} {} {}", dump_json(result["params"]["batch_size"]),
                                    result["params"]["dtype"].get<std::string>(),
                                    result["variant"].get<std::string>(),
                                    result["verdict"].get<std::string>()));
  }
  EXPECT_THAT(summaries,
              testing::UnorderedElementsAre("8 bf16 torch-eager pass", "32 bf16 torch-eager pass",
                                            "8 bf16 scaled wrong", "32 bf16 scaled wrong"));
}

TEST_F(ModelProblemTest, RejectsLossThatSkipsRowsOrIgnoresLabels) {
  write_problem("pass", "return nn.functional.cross_entropy(x, args[0])",
                "torch.rand(4096, 64), torch.randint(0, 64, (4096,))");
  write_solution("half", "pass", "return nn.functional.cross_entropy(x[:2048], args[0][:2048])");
  write_solution("ignores_labels", "pass", "return (x.logsumexp(1) - x.mean(1)).mean()");
  write_solution("sequential", "pass",
                 "terms = x.logsumexp(1) - x.gather(1, args[0][:, None])[:, 0]; "
                 "return torch.tensor(terms.numpy().cumsum(dtype='float32')[-1]) / len(x)");
  const CommandResult result =
      run_kbench("problem.py --variant none half.py ignores_labels.py sequential.py");
  EXPECT_THAT(format_outcome(result, "half"), StartsWith("wrong"));
  EXPECT_THAT(format_outcome(result, "ignores_labels"), StartsWith("wrong"));
  EXPECT_EQ(format_outcome(result, "sequential"), "pass");
}

TEST_F(ModelProblemTest, BatchLoadsProblemWithSpecifiedInterpreter) {
  write_problem("pass", "return x.tanh()");
  write_solution("mine", "pass", "return x.tanh()");
  write_text("manifest.jsonl", R"({"problem": "problem.py", "file": "mine.py"})");
  const CommandResult result =
      run_shell("kbench batch manifest.jsonl --variant none --format jsonl" + get_common_flags());
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr(R"("verdict":"pass")"));
}

TEST_F(ModelProblemTest, FileWithoutModelIsUsageError) {
  write_solution("mine", "pass", "return x");
  const CommandResult result = run_kbench("mine.py");
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, HasSubstr("mine.py: the file defines no Model"));
}

}  // namespace
}  // namespace kbench
