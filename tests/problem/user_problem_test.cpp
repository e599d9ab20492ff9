// Tests user-defined problems, which load from any directory without rebuilding kbench.
#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;

std::string make_npy_bytes(const std::vector<float>& values) {
  std::string header =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({},), }}", values.size());
  header.resize(117, ' ');
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + "\n" +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
}

// The problem computes x[i] += table[index[i]], and counts the elements of `index` that are zero.
class UserProblemTest : public Workspace {
 protected:
  void SetUp() override {
    write_text("p/table.npy", make_npy_bytes({0.5, -3, 7.25}));
    write_text("p/p.json", R"({"name": "lookup", "params": {"n": {"default": 1000}},
      "tensors": {"x": {"role": "inout", "shape": ["n"]},
                  "index": {"role": "in", "type": "i32", "shape": ["n"], "values": {"kind": "integers", "low": 0, "high": 2}},
                  "table": {"role": "in", "shape": [3], "values": {"file": "table.npy"}},
                  "zeros": {"role": "out", "type": "i64", "shape": [1]}},
      "entries": {"solve": ["x", "index", "table", "zeros", "n"]}, "reference": "reference.cpp", "edge_shapes": [{"n": 1}],
      "variants": {"with_library": {"sources": ["entry.cpp", "count.cpp"], "include_dirs": ["include"], "library_dirs": ["lib"],
                            "libraries": ["add"], "flags": ["-DTARGET_INDEX=0"]}}})");
    write_text("p/reference.cpp", R"(#include <kbench/reference.hpp>
      using namespace kbench;
      void reference(Output x, Input index, Input table, Output zeros, Index n) {
        for_each(n, [=] KBENCH_FN(Index i) { const double t = table[Index(index[i])]; x.set(i, x[i] + t, fabs(x[i]) + fabs(t)); });
        const double count = reduce(n, 0.0, Sum{}, [=] KBENCH_FN(Index i) { return double(index[i] == 0); });
        for_each(1, [=] KBENCH_FN(Index) { zeros.set(0, count); });
      })");
    write_text("p/include/helpers.h",
               "float add(float, float); long count_matches(const int*, int);");
    write_text("p/count.cpp",
               "long count_matches(const int* v, int n) { long c = 0; "
               "while (n--) c += v[n] == TARGET_INDEX; return c; }");
    write_text("p/entry.cpp", R"(#include <helpers.h>
      void solve(float* x, const int* index, const float* table, long* zeros, int n) {
        if (table[2] != 7.25f) return;
        for (int i = 0; i < n; ++i) x[i] = add(x[i], table[index[i]]);
        *zeros = count_matches(index, n);
      })");
    build_library("a + b");
  }

  void build_library(const std::string& expression) const {
    write_text("add.cpp", "float add(float a, float b) { return " + expression + "; }");
    ASSERT_EQ(
        run_shell("mkdir -p p/lib; g++ -fPIC -c add.cpp && ar rcs p/lib/libadd.a add.o").exit_code,
        0);
  }

  void replace_in_file(const std::string& file, const std::string& from,
                       const std::string& to) const {
    write_text(file, boost::replace_first_copy(read_file(get_path(file)), from, to));
  }
};

TEST_F(UserProblemTest, SupportsInPlaceIntegerAndNpyTensorsAndStaticLibrary) {
  const CommandResult result = run_on_cpu("p/p.json --strict");
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
  build_library("a - b");
  EXPECT_THAT(run_on_cpu("p/p.json").get_variant_result("with_library")["reason"], HasSubstr("x["));
}

TEST_F(UserProblemTest, IntegerOutputRequiresExactMatch) {
  replace_in_file("p/count.cpp", "long c = 0", "long c = 1");
  EXPECT_THAT(run_on_cpu("p/p.json").get_variant_result("with_library")["reason"],
              HasSubstr("zeros[0]"));
}

TEST_F(UserProblemTest, ReportsInvalidReferenceOrNpyFile) {
  const auto get_usage_error = [&] {
    const CommandResult result = run_on_cpu("p/p.json");
    EXPECT_EQ(result.exit_code, 2);
    return result.err;
  };
  replace_in_file("p/reference.cpp", "void reference", "void other");
  EXPECT_THAT(get_usage_error(), HasSubstr("void reference(kbench::Output x, kbench::Input index"));
  write_text("p/table.npy", make_npy_bytes({1, 2}));
  EXPECT_THAT(get_usage_error(), HasSubstr("has the shape (2)"));
  write_text("p/table.npy", make_npy_bytes({1, 2, 3}).substr(0, 130));
  EXPECT_THAT(get_usage_error(), HasSubstr("truncated"));
  write_text("p/table.npy", "1,2,3");
  EXPECT_THAT(get_usage_error(), HasSubstr("not a .npy file"));
}

class TrivialOutputTest : public Workspace {
 protected:
  [[nodiscard]] Json get_reason_for_reference(const std::string& expression) const {
    EXPECT_EQ(run_shell("rm -rf p; kbench new --problem p").exit_code, 0);
    write_text("p/reference.cpp", boost::replace_first_copy(read_file(get_path("p/reference.cpp")),
                                                            "2 * input[i]", expression));
    return run_on_cpu("p/p.json --n 100").get_variant_result("cpu")["reason"];
  }
};

TEST_F(TrivialOutputTest, EachTrivialOutputKindMakesProblemUnverifiable) {
  EXPECT_THAT(get_reason_for_reference("3.5"), HasSubstr("a constant"));
  EXPECT_THAT(get_reason_for_reference("input[i] * (1 + 1e-9)"), HasSubstr("a copy of input"));
  EXPECT_THAT(get_reason_for_reference("i + 1e-12 * input[i] + 1"),
              HasSubstr("another input's expected values"));
}

}  // namespace
}  // namespace kbench
