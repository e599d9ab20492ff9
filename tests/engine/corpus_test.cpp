// Evaluates all variants of tests/corpus in one run. Each must get the verdict that the `expect:`
// annotation on its first line specifies.
#include <fmt/core.h>

#include <random>

#include "support/workspace.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

// ASan intercepts malloc and SIGSEGV, which kbench uses to distinguish some causes.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kCanCheckCauses = false;
#else
constexpr bool kCanCheckCauses = true;
#endif

Paths list_corpus_files(const std::string& subdirectory) {
  Paths files;
  for (const fs::path& file :
       fs::directory_iterator(get_checkout_directory() / "tests/corpus" / subdirectory)) {
    if (file.extension() == ".cpp" || file.extension() == ".cu") files.push_back(file);
  }
  return files;
}

void expect_result_matches_annotation(const fs::path& file, const Json& result) {
  SCOPED_TRACE(fmt::format("{}, seed {}: {}", file.stem().string(), dump_json(result["seed"]),
                           dump_json(result["reason"])));
  const Strings annotation = split(split(read_file(file), "\n")[0], " ");
  ASSERT_GE(annotation.size(), 3);
  EXPECT_THAT(split(annotation[2], "|"), testing::Contains(result["verdict"].get<std::string>()));
  EXPECT_EQ(result["rank"].is_number(), annotation[2] == "pass");
  EXPECT_EQ(result["time_us"].is_number(), annotation[2] == "pass");
  if (annotation.size() == 3 || result["verdict"] != annotation[2]) return;
  if (annotation[2] == "pass") {
    EXPECT_GE(result["time_us"], std::stod(split(annotation[3], "=")[1]));
  } else if (kCanCheckCauses) {
    EXPECT_THAT(split(annotation[3], "|"), testing::Contains(result["cause"].get<std::string>()));
  }
}

// KBENCH_CORPUS_SEEDS sets the number of random seeds for each of `files`. The default is 1.
void check_corpus(const Paths& files,
                  const std::function<CommandResult(const std::string&)>& run_kbench) {
  const std::string seed_count = get_environment_variable("KBENCH_CORPUS_SEEDS");
  Strings seeds(seed_count.empty() ? 1 : std::stoi(seed_count));
  for (std::string& seed : seeds) seed = std::to_string(std::random_device()());
  const CommandResult result =
      run_kbench("softmax --n 1e6 --timeout 1 --variant none --seed " + join(seeds, ","));
  EXPECT_EQ(result.exit_code, 1) << result.err.substr(0, 2000);
  EXPECT_LT(result.err.size(), 100'000);
  const Json results = result.get_results();
  ASSERT_EQ(results.size(), files.size() * seeds.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    ASSERT_EQ(results[i]["variant"], files[i % files.size()].stem().string());
    expect_result_matches_annotation(files[i % files.size()], results[i]);
  }
}

using CorpusTest = Workspace;

TEST_F(CorpusTest, RanksAllCorrectVariantsAndNoIncorrectVariant) {
  Paths files = list_corpus_files("any_device");
  for (const fs::path& file : list_corpus_files("cpu")) files.push_back(file);
  std::string file_arguments;
  for (const fs::path& file : files) file_arguments += " " + shell_quote(file.string());
  check_corpus(
      files, [&](const std::string& arguments) { return run_on_cpu(arguments + file_arguments); });
}

using GpuCorpusTest = GpuWorkspace;

TEST_F(GpuCorpusTest, RanksAllCorrectVariantsAndNoIncorrectVariant) {
  Paths files = list_corpus_files("gpu");
  std::string file_arguments;
  for (const fs::path& file : files) file_arguments += " " + shell_quote(file.string());
  for (const fs::path& file : list_corpus_files("any_device")) {
    write_text(file.stem().string() + ".cu", fmt::format("#include \"{}\"\n", file.string()));
    file_arguments += " " + file.stem().string() + ".cu";
    files.push_back(file);
  }
  check_corpus(
      files, [&](const std::string& arguments) { return run_on_gpu(arguments + file_arguments); });
}

}  // namespace
}  // namespace kbench
