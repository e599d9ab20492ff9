#include "util/files.hpp"

#include <fcntl.h>

#include "support/workspace.hpp"
#include "util/fd.hpp"

namespace kbench {
namespace {

using FilesTest = Workspace;

TEST_F(FilesTest, WriteFollowsSymlinkAndLeavesNoTemporaryFile) {
  write_text("real", "old");
  fs::create_symlink("real", get_path("link"));
  write_file(get_path("link"), "new");
  EXPECT_TRUE(fs::is_symlink(get_path("link")));
  EXPECT_EQ(read_file(get_path("real")), "new");
  EXPECT_EQ(run_shell("ls -A").out, "link\nreal\n");
}

TEST_F(FilesTest, UnwritablePathIsAnError) {
  EXPECT_THAT(get_exception_message([] { write_file("/dev/full", "x"); }),
              testing::HasSubstr("No space left"));
  EXPECT_THAT(get_exception_message([&] { require_writable(get_path()); }),
              testing::HasSubstr("it is a directory"));
}

TEST_F(FilesTest, RejectsOversizedFilesAndPipesWithoutReading) {
  const CommandResult result = run_shell(R"(truncate -s 2G a.json; truncate -s 65G a.jsonl
      kbench list a.json; kbench leaderboard a.json; kbench leaderboard a.jsonl; kbench batch a.jsonl
      kbench leaderboard <(echo))");
  const Strings lines = split(result.err, "\n");
  ASSERT_EQ(lines.size(), 6);
  EXPECT_THAT(lines[0], testing::HasSubstr("is 2.00 GiB; the limit is 1.00 MiB"));
  for (const int i : {1, 3}) EXPECT_THAT(lines[i], testing::HasSubstr("limit is 1.00 GiB"));
  EXPECT_THAT(lines[2], testing::HasSubstr("limit is 64.0 GiB"));
  EXPECT_THAT(lines[4], testing::HasSubstr("it is a pipe"));
}

TEST_F(FilesTest, ShellQuotedArgumentsRoundTrip) {
  for (const std::string argument :
       {"plain.cu", "a b", "it's", "$(x) `y` \\ \" *", "mine[B=1]", ""}) {
    EXPECT_EQ(run_shell("printf %s " + shell_quote(argument)).out, argument);
  }
}

TEST_F(FilesTest, ListDirectoryReturnsSortedEntries) {
  for (const char* name : {"b", ".hidden", "a/nested"}) write_text(name, "");
  const auto entries = list_directory(get_path(), OnUnreadable::fail);
  EXPECT_EQ(Paths(entries.begin(), entries.end()),
            (Paths{get_path(".hidden"), get_path("a"), get_path("b")}));
  EXPECT_THAT(list_directory(get_path("missing"), OnUnreadable::skip), testing::IsEmpty());
  EXPECT_THAT(
      get_exception_message([&] { list_directory(get_path("missing"), OnUnreadable::fail); }),
      testing::HasSubstr("No such file"));
}

TEST_F(FilesTest, WriteAllWritesAtOffsetAndReportsFailure) {
  const Fd fd(open(get_path("file").c_str(), O_WRONLY | O_CREAT, 0600));
  EXPECT_TRUE(write_all(fd.get(), "abcd"));
  EXPECT_TRUE(write_all(fd.get(), "XY", 1));
  EXPECT_EQ(read_file(get_path("file")), "aXYd");
  EXPECT_FALSE(write_all(make_pipe().read_end.get(), "x"));
}

}  // namespace
}  // namespace kbench
