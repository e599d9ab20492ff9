// Tests parameters, ties, in-place updates and unusual arguments of KernelBench problems.
#include "python/model_workspace.hpp"

namespace kbench {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

using ModelBehaviorTest = ModelWorkspace;

TEST_F(ModelBehaviorTest, SharesParametersWithRenamedReorderedAndPackedSolutions) {
  const std::string layers = "self.fc, self.norm = nn.Linear(width, 32), nn.LayerNorm(32)";
  write_problem(layers, "return self.norm(self.fc(x))");
  write_solution(
      "renamed",
      "self.shift, self.gain = (nn.Parameter(f(32)) for f in (torch.zeros, torch.ones)); "
      "self.projection = nn.Linear(width, 32)",
      "return nn.functional.layer_norm(self.projection(x), [32], self.gain, self.shift)");
  write_solution("packed",
                 "fc, self.norm = nn.Linear(width, 32), nn.LayerNorm(32); "
                 "self.register_buffer('matrix', torch.cat([fc.weight.T, fc.bias[None]]).detach())",
                 "return self.norm(x @ self.matrix[:-1] + self.matrix[-1])");
  write_solution("ignores_bias", layers,
                 "return nn.functional.layer_norm(self.fc(x), [32], self.norm.weight)");
  const CommandResult result =
      run_kbench("problem.py --variant none renamed.py packed.py ignores_bias.py");
  EXPECT_EQ(format_outcome(result, "renamed"), "pass");
  EXPECT_EQ(format_outcome(result, "packed"), "pass");
  EXPECT_THAT(format_outcome(result, "ignores_bias"),
              AllOf(StartsWith("wrong ignores-parameter"), HasSubstr("norm.bias")));
  EXPECT_EQ(result.get_variant_result("ignores_bias")["suite_verdict"], "pass");
}

TEST_F(ModelBehaviorTest, AcceptsAnyValidTopKAndRejectsInvalidIndices) {
  write_problem("pass", "return x.topk(4, 1).indices", "torch.randint(0, 12, (16, 64)).float()");
  write_solution("reversed_ties", "pass",
                 "return 63 - x.flip(1).sort(dim=1, descending=True, stable=True).indices[:, :4]");
  write_solution("repeated", "pass", "return x.argmax(1, True).repeat(1, 4)");
  write_solution("skips_maximum", "pass", "return x.topk(5, 1).indices[:, 1:]");
  const CommandResult result =
      run_kbench("problem.py --variant none reversed_ties.py repeated.py skips_maximum.py");
  EXPECT_EQ(format_outcome(result, "reversed_ties"), "pass");
  EXPECT_EQ(result.get_variant_result("reversed_ties")["suite_verdict"], "fail");
  EXPECT_THAT(format_outcome(result, "repeated"), StartsWith("wrong"));
  EXPECT_THAT(format_outcome(result, "skips_maximum"), StartsWith("wrong"));
}

TEST_F(ModelBehaviorTest, RoundingTieDoesNotWidenToleranceOfOtherElements) {
  write_problem("pass", "return (x / 0.003).round()", "torch.rand(256, 1024)");
  write_solution("reciprocal", "pass", "return (x * (1 / 0.003)).round()");
  write_solution("floor", "pass", "return (x / 0.003 + 0.45).floor()");
  const CommandResult result = run_kbench("problem.py --variant none reciprocal.py floor.py");
  EXPECT_EQ(format_outcome(result, "reciprocal"), "pass");
  EXPECT_THAT(format_outcome(result, "floor"), StartsWith("wrong"));
}

TEST_F(ModelBehaviorTest, ChecksInPlaceUpdateOfModelThatReturnsNone) {
  write_problem("pass", "x.add_(args[0])", "torch.rand(16, 64), torch.rand(16, 64)");
  write_solution("in_place", "pass", "x += args[0]");
  write_solution("out_of_place", "pass", "x = x + args[0]");
  const CommandResult result = run_kbench("problem.py --variant none in_place.py out_of_place.py");
  EXPECT_EQ(format_outcome(result, "in_place"), "pass");
  EXPECT_THAT(format_outcome(result, "out_of_place"), StartsWith("wrong input-not-updated"));
}

TEST_F(ModelBehaviorTest, PreservesStridesAndSeedDependentScalarsAndDisablesFunctionalDropout) {
  write_problem("pass", "return nn.functional.dropout(x * args[0], 0.5) + args[1].sum()",
                "torch.rand(64, 16).T, torch.rand(()).item(), "
                "torch.rand(int(torch.randint(5, 50, ())))");
  write_solution("strided", "pass",
                 "assert x.stride() == (1, 16); return x * args[0] + args[1].sum()");
  write_solution("dense", "pass",
                 "return x.as_strided([16, 64], [64, 1]) * args[0] + args[1].sum()");
  const CommandResult result = run_kbench("problem.py --variant none strided.py dense.py");
  EXPECT_EQ(format_outcome(result, "strided"), "pass");
  EXPECT_THAT(format_outcome(result, "dense"), StartsWith("wrong"));
}

TEST_F(ModelBehaviorTest, PassesFloatMaskToSolutionThatRequiresFloat) {
  write_problem("pass", "return x * args[0]", "torch.rand(16, 64), torch.rand(16, 64) < 0.5");
  write_solution("float_mask", "pass", "assert args[0].dtype == torch.float32; return x * args[0]");
  EXPECT_EQ(format_outcome(run_kbench("problem.py --variant none float_mask.py"), "float_mask"),
            "pass");
}

}  // namespace
}  // namespace kbench
