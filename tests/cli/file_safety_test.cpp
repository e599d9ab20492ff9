// A run must not overwrite a user's file, or skip an input file silently.
#include <fmt/core.h>

#include "build/toolchain.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;

using FileSafetyTest = Workspace;

TEST_F(FileSafetyTest, RejectsOutputPathThatAliasesAnInput) {
  write_text("suite.json", R"({"cases": [{"problem": "relu/relu.json"}]})");
  write_text("mine.cpp", "#include \"table.txt\"");
  write_text("table.txt", "");
  ASSERT_EQ(
      run_shell(
          "kbench new --problem relu && ln relu/reference.cpp hard.md && ln -s mine.cpp soft.csv")
          .exit_code,
      0);
  for (const char* arguments :
       {"relu/ --out relu/relu.json", "suite.json --out relu/relu.json",
        "suite.json --out ./suite.json", "relu/ --out hard.md", "relu/ mine.cpp --out soft.csv",
        "relu/ mine.cpp --out table.txt"}) {
    EXPECT_THAT(run_on_cpu(arguments).err, HasSubstr("would overwrite an input")) << arguments;
  }
}

TEST_F(FileSafetyTest, InterruptedRunPreservesExistingReportAndOverwritePreservesPermissions) {
  const std::string command =
      "kbench vector_add --n 99 --shapes timed --device cpu k.cpp --out r.json";
  write_text("k.cpp", make_vector_add_source());
  EXPECT_EQ(
      run_shell("touch r.json; chmod 600 r.json; " + command + " >/dev/null; stat -c %a r.json")
          .out,
      "600\n");
  const std::string report = read_file(get_path("r.json"));
  write_text("k.cpp", make_vector_add_source("(puts(\"up\"), fflush(stdout), sleep(5))",
                                             "#include <stdio.h>\n#include <unistd.h>"));
  const CommandResult result =
      run_shell(command + " 2>log & until grep -qx up log; do sleep 0.05; done; kill $!; wait $!");
  EXPECT_EQ(result.exit_code, 130);
  EXPECT_EQ(read_file(get_path("r.json")), report);
  EXPECT_THAT(run_shell("cat .*-r.json").out, HasSubstr(R"("interrupted": true)"));
}

TEST_F(FileSafetyTest, UncheckedInputFileCausesExitStatus3) {
  write_text("float.CPP", make_correct_softmax_source());
  EXPECT_EQ(
      run_on_cpu("softmax --n 9 --shapes timed --dtype f32,f16 --variant none float.CPP").exit_code,
      0);
  write_text("mine.py", "import triton");
  const CommandResult result = run_on_cpu("softmax --n 9 --shapes timed mine.py");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.err, HasSubstr("mine.py could not be checked on any case"));
}

TEST_F(FileSafetyTest, CompilesCudaFilesWithoutGpu) {
  if (!find_cuda_toolkit()) GTEST_SKIP() << "there is no CUDA Toolkit";
  write_text("typo.cu", "__global__ void kernel() { undeclared(); }");
  write_text("tensara.cpp", "#include <cuda_runtime.h>\n__global__ void kernel() {}");
  write_text("plain.cpp", "// Not a __global__ function.\n" + make_correct_softmax_source());
  const CommandResult result =
      run_on_cpu("softmax --n 9 --shapes timed --variant none typo.cu tensara.cpp plain.cpp");
  EXPECT_THAT(result.get_variant_result("typo")["reason"], HasSubstr("undeclared"));
  EXPECT_EQ(result.get_variant_result("tensara")["cause"], "no-gpu");
  EXPECT_EQ(result.get_variant_result("plain")["verdict"], "pass");
}

TEST_F(FileSafetyTest, NewWritesStubWithoutStarterAndConfigRejectsPythonReference) {
  ASSERT_EQ(run_shell("kbench new --problem p && kbench new p/ mine.py --python python3").exit_code,
            0);
  EXPECT_THAT(read_file(get_path("mine.py")), HasSubstr("def solve(input, output, n):"));
  ASSERT_EQ(run_shell("sed -i s/naive.cu/cpu.cpp/ p/p.json && kbench new p/ mine.cu").exit_code, 0);
  EXPECT_THAT(read_file(get_path("mine.cu")), HasSubstr("void solve(const "));
  EXPECT_THAT(run_shell("sed -i s/reference.cpp/..\\\\/mine.py/ p/p.json; kbench p/").err,
              HasSubstr("mine.py is not a C++ file"));
}

TEST_F(FileSafetyTest, RejectsManifestOverEntryLimitBeforeParsingEntries) {
  EXPECT_THAT(run_shell("yes '{}' | head -n 1000001 >m.jsonl; kbench batch m.jsonl").err,
              HasSubstr("limit of 1000000 entries"));
}

}  // namespace
}  // namespace kbench
