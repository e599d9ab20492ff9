#include <fmt/format.h>

#include <fstream>

#include "problem/document.hpp"
#include "problem/npy.hpp"
#include "problem/read_problem.hpp"
#include "problem/trials.hpp"
#include "support/mutations.hpp"
#include "support/workspace.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

TEST(MalformedConfigTest, MutatedConfigLoadsOrThrowsUsageError) {
  constexpr int kMutationCount = 150;
  std::mt19937 random(1);
  const fs::path directory = get_data_directory() / "configs";
  for (const char* name : {"softmax.json", "gemm_max_subtract_gelu.json"}) {
    const Json valid_config = read_config(directory / name);
    int rejected_count = 0;
    for (int i = 0; i < kMutationCount; ++i) {
      const Json config = mutate_json_value(valid_config, random);
      SCOPED_TRACE(dump_json(config));
      const auto load_and_plan = [&] {
        const Job job{std::make_shared<const Problem>(read_problem(config, directory))};
        EXPECT_FALSE(plan_trials(expand_cases(job).at(0), {}).empty());
      };
      ASSERT_NO_THROW(rejected_count += throws_usage_error(load_and_plan) ? 1 : 0);
    }
    EXPECT_GT(rejected_count, kMutationCount / 2);
    EXPECT_LT(rejected_count, kMutationCount);
  }
}

class NpyHeaderTest : public Workspace {
 protected:
  static std::string make_npy_bytes(const std::string& shape, std::size_t element_count) {
    const std::string header =
        "{'descr': '<f4', 'fortran_order': False, 'shape': (" + shape + "), }\n";
    return std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size() % 256) +
           static_cast<char>(header.size() / 256) + header + std::string(4 * element_count, '\0');
  }

  [[nodiscard]] NpyHeader parse_header(const std::string& bytes) const {
    std::ofstream(get_path("a.npy"), std::ios::binary) << bytes;
    return read_npy_header(get_path("a.npy"));
  }
};

TEST_F(NpyHeaderTest, ParsesShapeAndElementCount) {
  std::mt19937 random(2);
  for (int i = 0; i < 40; ++i) {
    std::vector<Index> shape(random() % 5);
    Index element_count = 1;
    for (Index& extent : shape) element_count *= extent = 1 + static_cast<Index>(random() % 12);
    const std::string text =
        fmt::format("{}{}", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
    const NpyHeader header = parse_header(make_npy_bytes(text, element_count));
    EXPECT_EQ(header.shape, shape);
    EXPECT_EQ(header.element_count, element_count);
  }
}

TEST_F(NpyHeaderTest, MutatedHeaderIsRejectedOrMatchesFileSize) {
  std::mt19937 random(3);
  for (int i = 0; i < 400; ++i) {
    const std::string bytes = mutate_bytes(make_npy_bytes("2, 3", 6), random);
    NpyHeader header{};
    if (throws_usage_error([&] { header = parse_header(bytes); })) continue;
    EXPECT_EQ(header.data_offset + header.element_count * get_size_bytes(header.type),
              bytes.size());
  }
  EXPECT_TRUE(throws_usage_error(
      [&] { return parse_header(make_npy_bytes(std::string(9000, '1') + "x", 1)); }));
}

}  // namespace
}  // namespace kbench
