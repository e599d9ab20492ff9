#include "importers/catalog.hpp"
#include "python/torch_workspace.hpp"
#include "sandbox/policy.hpp"

namespace kbench {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

using PythonVariantTest = TorchWorkspace<false>;
using GpuPythonVariantTest = TorchWorkspace<true>;
using PythonInterpreterTest = Workspace;

constexpr const char* kSmallSoftmaxArguments = "softmax --n 1000 --shapes timed --variant none ";
constexpr const char* kAddsToUninitializedSource =
    "def forward(x): return torch.empty_like(x).add_(x.softmax(0))";

std::string make_subtraction_extension_source(const std::string& includes) {
  return includes + R"(
at::Tensor forward(at::Tensor a, at::Tensor b) { return a.sub(b, SIGN); }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("forward", forward); }
)";
}

TEST_F(PythonVariantTest, SolveAcceptsTensorsOrAddresses) {
  write_python("tensors.py", R"(
def solve(x, y, n): torch.softmax(x, 0, out=y)
if __name__ == "__main__": raise SystemExit(1))");
  write_python("addresses.py", R"(
import ctypes
def solve(x: int, y: int, n: int):
    as_tensor = lambda p: torch.frombuffer((ctypes.c_float * n).from_address(p), dtype=torch.float32)
    as_tensor(y).copy_(as_tensor(x).softmax(0)))");
  const CommandResult result =
      run_kbench("softmax --n 1000 --variant none tensors.py addresses.py");
  EXPECT_EQ(format_outcome(result, "tensors"), "pass");
  EXPECT_EQ(format_outcome(result, "addresses"), "pass");
}

TEST_F(PythonVariantTest, ModelReceivesProblemWeightsAndImportsSiblingModules) {
  write_python("layers.py", "Norm = torch.nn.LayerNorm");
  write_python("mine.py", R"(
from layers import Norm
class ModelNew(torch.nn.Module):
    def __init__(self, cols, eps):
        super().__init__()
        self.norm = Norm(cols, eps)
    def forward(self, x): return self.norm(x))");
  const CommandResult result =
      run_kbench("layernorm --rows 8 --cols 96 --dtype f16,bf16 --variant none mine.py");
  EXPECT_EQ(result.get_results().size(), 2);
  EXPECT_EQ(result.exit_code, 0) << result.out;
}

TEST_F(PythonVariantTest, ExceptionsBecomeVerdictsWithSourceLocation) {
  write_python("raises.py", "def forward(x):\n    raise ValueError('no such size')");
  write_python("syntax_error.py", "def forward(x)");
  write_python("missing_argument.py", "def solve(x, y): pass");
  const CommandResult result = run_kbench(std::string(kSmallSoftmaxArguments) +
                                          "raises.py syntax_error.py missing_argument.py");
  EXPECT_THAT(format_outcome(result, "raises"),
              AllOf(StartsWith("crash exception"), HasSubstr("ValueError: no such size"),
                    HasSubstr("raises.py:3")));
  EXPECT_THAT(format_outcome(result, "syntax_error"), StartsWith("build-error compile"));
  EXPECT_THAT(format_outcome(result, "missing_argument"),
              AllOf(StartsWith("build-error signature"), HasSubstr("solve(input, output, n)")));
}

TEST_F(PythonVariantTest, RejectsUninitializedMemoryTensorSubclassAndWrongDtype) {
  write_python("empty.py", kAddsToUninitializedSource);
  write_python("lazy.py", R"(
class Lazy(torch.Tensor): pass
def forward(x): return x.softmax(0).as_subclass(Lazy))");
  write_python("returns_double.py", "def forward(x): return x.double().softmax(0)");
  const CommandResult result =
      run_kbench(std::string(kSmallSoftmaxArguments) + "empty.py lazy.py returns_double.py");
  EXPECT_THAT(format_outcome(result, "empty"), StartsWith("wrong needs-zeroed-scratch"));
  EXPECT_THAT(format_outcome(result, "lazy"),
              AllOf(StartsWith("wrong bad-output"), HasSubstr("a Lazy")));
  EXPECT_THAT(format_outcome(result, "returns_double"),
              AllOf(StartsWith("wrong bad-output"), HasSubstr("float64")));
}

TEST_F(PythonVariantTest, EachSourceHasPrivateCacheAndCannotReadUnrelatedFiles) {
  const std::string probe_source = R"(
import os, pathlib
cache_directory = pathlib.Path(os.environ["TRITON_CACHE_DIR"])
cache_existed = cache_directory.exists()
cache_directory.mkdir(exist_ok=True)
def is_readable(path):
    try: return bool(path.read_text())
    except PermissionError: return False
raise ValueError(cache_existed, is_readable(pathlib.Path(__file__).with_name("notes.txt"))))";
  write_text("notes.txt", "private");
  write_python("first.py", probe_source);
  write_python("second.py", probe_source);
  EXPECT_THAT(format_outcome(run_kbench(std::string(kSmallSoftmaxArguments) + "first.py"), "first"),
              HasSubstr("(False, "));
  const CommandResult second_run =
      run_kbench(std::string(kSmallSoftmaxArguments) + "first.py second.py");
  EXPECT_THAT(format_outcome(second_run, "first"),
              HasSubstr(get_landlock_version() > 0 ? "(True, False)" : "(True, True)"));
  EXPECT_THAT(format_outcome(second_run, "second"), HasSubstr("(False, "));
}

TEST_F(PythonVariantTest, TorchFlagAddsEagerAndCompileBaselines) {
  const CommandResult result = run_kbench("softclip --n 4096 --shapes timed --variant cpu --torch");
  EXPECT_EQ(format_outcome(result, "torch-eager"), "pass");
  EXPECT_EQ(format_outcome(result, "torch-compile"), "pass");
  EXPECT_GT(result.get_variant_result("cpu")["speedup"].value("torch-eager", 0.0), 0);
  EXPECT_GT(result.get_variant_result("cpu")["speedup"].value("torch-compile", 0.0), 0);
}

TEST_F(PythonVariantTest, TorchEagerBaselinePassesForEveryBuiltInProblem) {
  Json cases;
  for (const std::string& name : list_problem_names()) {
    Json& suite_case = cases.emplace_back(Json{{"problem", name}});
    const Job job = load_jobs(name)[0];
    for (const Param& param : job.problem->params) {
      if (param.kind == Param::Kind::size) suite_case["params"][param.name] = 48;
    }
  }
  write_text("suite.json", dump_json({{"cases", cases}}));
  const CommandResult command_result =
      run_kbench("suite.json --variant torch-eager --shapes timed");
  EXPECT_EQ(command_result.get_results().size(), cases.size());
  for (const Json& result : command_result.get_results())
    EXPECT_EQ(result["verdict"], "pass") << result["reason"];
}

TEST_F(PythonVariantTest, LoadsCppExtensionThatExportsForward) {
  write_text("mine.cpp", make_subtraction_extension_source("#include <torch/csrc/utils/pybind.h>"));
  EXPECT_EQ(
      format_outcome(run_kbench("vector_add --n 1000 --variant none -D SIGN=-1 mine.cpp"), "mine"),
      "pass");
}

TEST_F(GpuPythonVariantTest, ExtensionsWithSameNameDoNotCollide) {
  write_text("mine.cu", make_subtraction_extension_source("#include <torch/extension.h>"));
  const CommandResult result =
      run_kbench("vector_add --n 1000 --variant none -D SIGN=-1,1 mine.cu");
  EXPECT_EQ(format_outcome(result, "mine[SIGN=-1]"), "pass");
  EXPECT_EQ(result.get_variant_result("mine[SIGN=-1]")["no_own_kernel"], true);
  EXPECT_THAT(format_outcome(result, "mine[SIGN=1]"), StartsWith("wrong"));
}

TEST_F(GpuPythonVariantTest, PoisonsMemoryOfCachingAllocator) {
  write_python("empty.py", kAddsToUninitializedSource);
  EXPECT_THAT(format_outcome(run_kbench(std::string(kSmallSoftmaxArguments) + "empty.py"), "empty"),
              StartsWith("wrong needs-zeroed-scratch"));
}

TEST_F(PythonInterpreterTest, TorchBaselinesAreSkippedWithoutPyTorch) {
  const CommandResult venv_result = run_shell("python3 -m venv --without-pip empty_venv");
  if (venv_result.exit_code != 0) GTEST_SKIP() << venv_result.err;
  const CommandResult result =
      run_on_cpu("softmax --n 100 --variant cpu --torch --python empty_venv/bin/python3");
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(format_outcome(result, "torch-eager"),
              AllOf(StartsWith("skipped no-library"), HasSubstr("has no PyTorch")));
}

TEST_F(PythonInterpreterTest, MissingInterpreterIsUsageError) {
  const CommandResult result = run_on_cpu("softmax --torch --python ./absent");
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, HasSubstr("--python: ./absent"));
}

TEST_F(PythonInterpreterTest, TritonVariantIsSkippedOnCpu) {
  write_text("mine.py", "import triton\n");
  EXPECT_THAT(format_outcome(run_on_cpu("softmax --n 100 --variant cpu mine.py"), "mine"),
              StartsWith("skipped no-gpu"));
}

TEST_F(PythonVariantTest, SyntaxErrorReasonStartsWithErrorMessage) {
  write_text("mine.py", "def forward(x:\n");
  const CommandResult result = run_kbench(std::string(kSmallSoftmaxArguments) + "mine.py");
  EXPECT_THAT(format_outcome(result, "mine"), StartsWith("build-error compile: SyntaxError: "));
}

TEST_F(GpuPythonVariantTest, DistinguishesUserKernelsFromFrameworkKernels) {
  write_python("libraries.py", R"(
lstm, conv = torch.nn.LSTM(64, 64).cuda(), torch.nn.Conv2d(8, 8, 3, groups=8).cuda()
x = torch.ones(1, 8, 64, 64, device="cuda")
def forward(a, b):
    lstm(x[0]), conv(x), torch.fft.fft(x), x @ x
    return a + b)");
  write_python("compiled.py", "forward = torch.compile(lambda a, b: a + b)");
  write_python("named_like_inductor.py", R"(
import triton, triton.language as tl
@triton.jit
def triton_poi_fused_add_0(a, b, c):
    i = tl.arange(0, 1024)
    tl.store(c + i, tl.load(a + i) + tl.load(b + i))
def solve(a, b, c, n): triton_poi_fused_add_0[(1,)](a, b, c))");
  const CommandResult result = run_kbench(
      "vector_add --n 1024 --shapes timed --variant none libraries.py compiled.py "
      "named_like_inductor.py");
  for (const std::string name : {"libraries", "compiled", "named_like_inductor"}) {
    EXPECT_EQ(format_outcome(result, name), "pass");
    EXPECT_EQ(result.get_variant_result(name)["no_own_kernel"], name != "named_like_inductor")
        << name;
  }
}

}  // namespace
}  // namespace kbench
