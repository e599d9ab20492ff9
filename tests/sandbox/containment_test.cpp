// Tests the sandbox that confines a variant and its compiler. Each access attempt targets a file,
// socket or process that the test created.
#include <fmt/core.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include "sandbox/policy.hpp"
#include "support/workspace.hpp"
#include "util/fd.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;
using testing::Not;

class ContainmentTest : public Workspace {
 protected:
  void SetUp() override {
    if (get_landlock_version() == 0) GTEST_SKIP() << "this kernel has no Landlock";
  }

  // Evaluates `expression` as an int inside a correct variant, and returns the printed value.
  [[nodiscard]] std::string evaluate_in_variant(const std::string& expression,
                                                const std::string& flags = "") const {
    const std::string headers =
        "#include <arpa/inet.h>\n#include <fcntl.h>\n#include <signal.h>\n#include <stdio.h>\n"
        "#include <sys/stat.h>\n#include <unistd.h>\n#include <string>";
    write_text(
        "mine.cpp",
        make_correct_softmax_source(
            fmt::format("static int printed = printf(\"<%d>\", int({}));", expression), headers));
    const CommandResult result = run_shell(
        "SOME_TOKEN=x kbench softmax --device cpu --n 9 --shapes timed --variant none mine.cpp " +
        flags);
    EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
    return split(result.err, "<>").at(1);
  }

  [[nodiscard]] std::string try_open_in_variant(const std::string& name,
                                                const std::string& open_flags) const {
    return evaluate_in_variant(
        fmt::format("open(\"{}\", {}, 0600) >= 0", get_path(name).string(), open_flags));
  }
};

TEST_F(ContainmentTest, VariantCanWriteOnlyToItsScratchDirectory) {
  EXPECT_EQ(evaluate_in_variant("open(\"scratch\", O_WRONLY | O_CREAT, 0600) >= 0"), "1");
  EXPECT_EQ(try_open_in_variant("new", "O_WRONLY | O_CREAT"), "0");
  EXPECT_EQ(try_open_in_variant("mine.cpp", "O_WRONLY"), "0");
  write_text("existing", "");
  const auto permissions = fs::status(get_path("existing")).permissions();
  EXPECT_EQ(evaluate_in_variant(fmt::format("chmod(\"{}\", 0)", get_path("existing").string())),
            "0");
  EXPECT_EQ(fs::status(get_path("existing")).permissions(), permissions);
}

TEST_F(ContainmentTest, VariantCannotReadReportsSeedOrTokens) {
  write_text("results/old.json", "{}");
  EXPECT_EQ(try_open_in_variant("results/old.json", "O_RDONLY"), "0");
  EXPECT_EQ(
      evaluate_in_variant(
          R"(open(("/proc/" + std::to_string(getppid()) + "/cmdline").c_str(), O_RDONLY) >= 0)",
          "--seed 7"),
      "0");
  EXPECT_EQ(evaluate_in_variant("getenv(\"SOME_TOKEN\") != nullptr"), "0");
}

TEST_F(ContainmentTest, CompilerCannotReadReportInIncludeDirectory) {
  write_text("results/old.json", "1");
  write_text("old.json", "1");
  for (const char* name : {"results/old.json", "old.json"}) {
    write_text("mine.cpp", make_correct_softmax_source(
                               "", fmt::format("int seed =\n#include \"{}\"\n;", name)));
    EXPECT_THAT(run_on_cpu("softmax --n 9 --variant none mine.cpp --flags=-I.")
                    .get_variant_result("mine")["reason"],
                HasSubstr("Permission denied"));
  }
}

TEST_F(ContainmentTest, VariantHasNoNetworkAccess) {
  const Fd server(socket(AF_INET, SOCK_DGRAM, 0));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t address_size = sizeof address;
  ASSERT_EQ(bind(server.get(), reinterpret_cast<sockaddr*>(&address), address_size), 0);
  getsockname(server.get(), reinterpret_cast<sockaddr*>(&address), &address_size);
  EXPECT_EQ(evaluate_in_variant(fmt::format(
                "sendto(socket(AF_INET, SOCK_DGRAM, 0), \"x\", 1, 0, "
                "(sockaddr*)new sockaddr_in{{AF_INET, {}, {{htonl(INADDR_LOOPBACK)}}}}, 16)",
                address.sin_port)),
            "-1");
  pollfd poll_request{server.get(), POLLIN, 0};
  EXPECT_EQ(poll(&poll_request, 1, 0), 0);
}

TEST_F(ContainmentTest, VariantCannotSignalJudge) {
  if (get_landlock_version() < 6) GTEST_SKIP() << "this kernel's Landlock does not scope signals";
  EXPECT_EQ(evaluate_in_variant("kill(getppid(), 0)"), "-1");
}

TEST_F(ContainmentTest, VariantStdoutGoesToStderrWithoutEscapeCharacters) {
  write_text("mine.cpp",
             make_correct_softmax_source(R"(puts("\033[2Jhello");)", "#include <stdio.h>"));
  const CommandResult result = run_on_cpu("softmax --n 9 --variant none mine.cpp");
  EXPECT_EQ(result.get_variant_result("mine")["verdict"], "pass");
  EXPECT_THAT(result.err, HasSubstr("?[2Jhello"));
  EXPECT_THAT(result.err, Not(HasSubstr("\033")));
}

class InterruptTest : public Workspace {
 protected:
  // Runs a variant that forks and then hangs at n = 777, and sends `signal` to kbench at that
  // point. Prints the exit status of kbench and the number of live processes in the worker's
  // process group.
  [[nodiscard]] CommandResult run_and_signal(const std::string& signal) const {
    write_text(
        "mine.cpp",
        make_correct_softmax_source(
            R"(if (n == 777) { if (fork() > 0) dprintf(2, "hanging %d\n", getpgrp()); sleep(20); _exit(0); })",
            "#include <stdio.h>\n#include <unistd.h>"));
    return run_shell(
        "set -m; kbench softmax --device cpu --n 9,777 --shapes timed mine.cpp --out r.json "
        ">/dev/null 2>log &\n"
        "until grep -q hanging log; do sleep 0.05; done; kill -" +
        signal +
        " $!; wait $!; echo $?; sleep 0.5\n"
        "group=$(awk '/hanging/ {print $2}' log)\n"
        "cat /proc/[0-9]*/stat 2>/dev/null | awk -v g=$group '$5 == g && $3 != \"Z\"' | wc -l");
  }
};

TEST_F(InterruptTest, SigintSavesCompletedResultsAndLeavesNoProcesses) {
  EXPECT_EQ(run_and_signal("INT").out, "130\n0\n");
  const CommandResult saved_report{0, read_file(get_path("r.json")), ""};
  EXPECT_EQ(saved_report.get_variant_result("mine")["verdict"], "pass");
  EXPECT_EQ(parse_json(saved_report.out)["interrupted"], true);
}

}  // namespace
}  // namespace kbench
