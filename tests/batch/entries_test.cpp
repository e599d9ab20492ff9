#include "batch/entries.hpp"

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <fstream>

#include "batch/batch_workspace.hpp"
#include "batch/queue.hpp"
#include "support/mutations.hpp"

namespace kbench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class BatchEntriesTest : public BatchWorkspace {
 protected:
  [[nodiscard]] Batch load_batch(const std::string& input_path, Shard shard = {}) const {
    return read_batch({get_path(input_path), shard});
  }
  static Strings get_entry_fields(const Batch& batch, std::string BatchEntry::* member) {
    Strings values;
    for (const BatchEntry& entry : batch.entries) values.push_back(entry.*member);
    return values;
  }
};

const std::string kValidManifestLine = R"({"problem": "softmax", "file": "in/softmax/k.cpp"})";

TEST_F(BatchEntriesTest, ParsesManifestWithBomCrlfAndBlankLines) {
  add_softmax_entry("k", "");
  const std::string line_prefix = R"({"problem": "softmax", "file": "./in/softmax/k.cpp", )";
  const Strings lines{kValidManifestLine, line_prefix + R"("params": {"n": "1e6"}})",
                      line_prefix + R"("meta": {"model": "m", "sample": 3}})",
                      line_prefix + R"("params": {"n": 64, "dtype": "f16"}})"};
  write_text("plain.jsonl", join(lines, "\n") + "\n");
  write_text("bom_crlf.jsonl", "\xEF\xBB\xBF" + join(lines, "\r\n\r\n"));
  const Batch plain = load_batch("plain.jsonl");
  EXPECT_THAT(get_entry_fields(plain, &BatchEntry::name), ElementsAre("k", "k-2", "k"));
  EXPECT_EQ(plain.entries[1].meta, (Labels{{"model", "m"}, {"sample", "3"}}));
  EXPECT_EQ(plain.entries[0].key, plain.entries[1].key);
  EXPECT_NE(plain.entries[0].id, plain.entries[1].id);
  EXPECT_NE(plain.entries[0].key, plain.entries[2].key);
  EXPECT_EQ(get_entry_fields(load_batch("bom_crlf.jsonl"), &BatchEntry::id),
            get_entry_fields(plain, &BatchEntry::id));
}

TEST_F(BatchEntriesTest, DirectoryMayContainUserProblemAndLabelsEntriesBySubdirectory) {
  add_softmax_entry("alpha/tries/k", "");
  add_softmax_entry("k", "");
  write_text("in/softmax/softmax.json", "not a problem config");
  ASSERT_EQ(run_shell("kbench new --problem in/twice/ && touch in/twice/mine.cpp").exit_code, 0);
  const Batch loaded = load_batch("in/");
  ASSERT_THAT(get_entry_fields(loaded, &BatchEntry::name), ElementsAre("k", "k-2", "mine"));
  EXPECT_EQ(loaded.entries[0].meta, (Labels{{"subfolder", "alpha"}}));
  EXPECT_EQ(loaded.entries[1].meta, Labels{});
  EXPECT_EQ(loaded.jobs[loaded.entries[2].job_index].problem->name, "twice");
  EXPECT_THAT(run_batch("in/softmax/alpha").err, HasSubstr("tries is not named for a problem"));
}

TEST_F(BatchEntriesTest, ReportsInvalidManifestLineBeforeCreatingJournal) {
  add_softmax_entry("k", "");
  const std::string line_prefix = R"({"problem": "softmax", "file": "in/softmax/k.cpp", )";
  const Labels invalid_inputs{
      {line_prefix, "one JSON object"},
      {"[]", "one JSON object"},
      {R"({"problem": "softmax"})", "file: expected a string"},
      {R"({"problem": "softmx", "file": "a.cpp"})", "Did you mean 'softmax'"},
      {R"({"problem": "softmax", "file": "missing.cpp"})", "missing.cpp: No such file"},
      {R"({"problem": "softmax", "file": "m.jsonl"})", "not a source file"},
      {line_prefix + R"("param": {}})", "Did you mean 'params'"},
      {line_prefix + R"("file": "b.cpp"})", "\"file\" is repeated"},
      {line_prefix + R"("params": {"n": 1, "n": 2}})", "\"n\" is repeated"},
      {line_prefix + "}", "remove the comma"},
      {line_prefix + R"("params": {"m": 1}})", "no parameter 'm'"},
      {line_prefix + R"("params": {"n": 0}})", "--n"},
      {line_prefix + R"("params": {"n": [1, 2]}})", "params.n: expected one"},
      {line_prefix + R"("meta": )" + std::string(100'000, '['), "levels deep"}};
  for (const auto& [line, expected_message] : invalid_inputs) {
    write_text("m.jsonl", fmt::format("{0}\n\n{1}\n{0}\n", kValidManifestLine, line));
    const CommandResult result = run_batch("m.jsonl");
    EXPECT_EQ(result.exit_code, 2) << expected_message;
    EXPECT_THAT(result.err, AllOf(HasSubstr("m.jsonl:3: "), HasSubstr(expected_message)));
    EXPECT_FALSE(fs::exists(get_path("j.jsonl")));
  }
}

TEST_F(BatchEntriesTest, MutatedManifestLineYieldsEntryOrUsageError) {
  add_softmax_entry("k", "");
  const Json valid_entry = parse_json(R"({"problem": "softmax", "file": "in/softmax/k.cpp",
                                    "params": {"n": 9, "dtype": "f16"}, "meta": {"model": "m"}})");
  std::mt19937 random(1);
  int rejected_count = 0;
  constexpr int kLineCount = 300;
  for (int i = 0; i < kLineCount; ++i) {
    const std::string line = i % 2 == 0 ? mutate_bytes(dump_json(valid_entry), random)
                                        : dump_json(mutate_json_value(valid_entry, random));
    SCOPED_TRACE(line);
    std::ofstream(get_path("m.jsonl")) << line;
    rejected_count +=
        throws_usage_error([&] { EXPECT_EQ(load_batch("m.jsonl").entries.size(), 1); }) ? 1 : 0;
  }
  // A mutation of "meta" or of the value of "n" usually leaves the line valid.
  EXPECT_GT(rejected_count, kLineCount / 2);
  EXPECT_LT(rejected_count, kLineCount - 10);
}

TEST_F(BatchEntriesTest, RejectsInvalidArgumentsWithoutModifyingFiles) {
  add_softmax_entry("k", "");
  write_text("m.jsonl", kValidManifestLine);
  write_text("loose/k.cu", "");
  const Labels invalid_inputs{
      {"in --shard 0/3", "I from 1 to N"},
      {"in --shard 4/3", "I from 1 to N"},
      {"in --group 65", "from 1 to 64"},
      {"in --param m=1", "has 'm'"},
      {"in --variant tund", "'tuned'"},
      {"in -D A=1,2", "one value"},
      {"in --out j.csv", "ends in .jsonl"},
      {"in --device gpu", "not cpu, cuda"},
      {"missing", "cannot read missing"},
      {"loose", "into a subdirectory"},
      {"m.jsonl --out m.jsonl", "m.jsonl:1: the line is not a journal record"}};
  for (const auto& [arguments, expected_message] : invalid_inputs) {
    const CommandResult result = run_batch(arguments);
    EXPECT_EQ(result.exit_code, 2) << arguments;
    EXPECT_THAT(result.err, HasSubstr(expected_message));
  }
  EXPECT_EQ(read_file(get_path("m.jsonl")), kValidManifestLine);
}

TEST_F(BatchEntriesTest, ShardsPartitionEntriesAndAreStableAcrossEditsAndMoves) {
  for (int i = 0; i < 60; ++i) add_softmax_entry(fmt::format("k{}", i), "");
  std::vector<Strings> shards;
  Strings all_names;
  for (std::uint64_t index = 1; index <= 3; ++index) {
    shards.push_back(get_entry_fields(load_batch("in", {index, 3}), &BatchEntry::name));
    EXPECT_GT(shards.back().size(), 10);
    boost::push_back(all_names, shards.back());
  }
  EXPECT_THAT(all_names, testing::UnorderedElementsAreArray(
                             get_entry_fields(load_batch("in"), &BatchEntry::name)));
  for (int i = 0; i < 60; ++i) add_softmax_entry(fmt::format("k{}", i), std::to_string(i));
  add_softmax_entry("added", "");
  fs::rename(get_path("in"), get_path("moved"));
  for (std::uint64_t index = 1; index <= 3; ++index) {
    Strings names = get_entry_fields(load_batch("moved", {index, 3}), &BatchEntry::name);
    std::erase(names, "added");
    EXPECT_EQ(names, shards[index - 1]);
  }
}

TEST_F(BatchEntriesTest, NewHeaderInLargeDirectoryChangesEntryKey) {
  for (int i = 0; i < 110; ++i) add_softmax_entry(fmt::format("k{}", i), "");
  fs::last_write_time(get_path("in/softmax"),
                      fs::file_time_type::clock::now() - std::chrono::hours(1));
  const std::string original_key = load_batch("in").entries[0].key;
  write_text("in/softmax/new.h", "");
  EXPECT_NE(load_batch("in").entries[0].key, original_key);
}

TEST_F(BatchEntriesTest, PythonEntryGetsTorchBaselinesAndKeyCoversImportedModules) {
  write_text("m.jsonl", R"({"problem": "softmax", "file": "k.py"})");
  write_text("k.py", "import helpers");
  write_text("helpers.py", "A = 1");
  const Batch original = read_batch(
      {.input_path = get_path("m.jsonl"), .built_in_names = {"cpu"}, .with_torch = true});
  EXPECT_THAT(get_names(select_built_in_variants(original.jobs[0])),
              ElementsAre("cpu", "torch-eager", "torch-compile"));
  EXPECT_EQ(load_batch("m.jsonl").entries[0].key, original.entries[0].key);
  write_text("helpers.py", "A = 2");
  EXPECT_NE(load_batch("m.jsonl").entries[0].key, original.entries[0].key);
}

TEST(BatchQueueTest, ClaimsEvenlySizedGroupsOfSingleCase) {
  std::vector<BatchEntry> entries(12);
  entries[3].job_index = entries[7].job_index = 1;
  std::vector<const BatchEntry*> entry_pointers(entries.size());
  std::ranges::transform(entries, entry_pointers.begin(),
                         [](const BatchEntry& entry) { return &entry; });
  EntryQueue queue(entry_pointers, 1);
  for (const auto& [expected_size, expected_job] :
       {std::pair{4, 0}, {3, 0}, {3, 0}, {2, 1}, {0, 0}}) {
    const EntrySpan claim = queue.claim_entries(4);
    EXPECT_EQ(claim.size(), expected_size);
    EXPECT_THAT(std::vector(claim.begin(), claim.end()),
                Each(testing::Field(&BatchEntry::job_index, expected_job)));
  }
}

}  // namespace
}  // namespace kbench
