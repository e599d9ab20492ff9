#include "regression/build_command.hpp"

#include <cmath>

#include "sandbox/process.hpp"
#include "util/error.hpp"
#include "util/paths.hpp"
#include "util/task.hpp"

namespace kbench {
namespace {

constexpr std::size_t kMaxShownOutputBytes = 3000;
// Each hidden path is an argument of the sandbox. Above this count, the whole work tree is hidden.
constexpr std::size_t kMaxHiddenFiles = 2000;

void run_in_tree(const std::string& command, const std::optional<Policy>& policy,
                 const std::string& tree_name) {
  emit_message(fmt::format("kbench: running --build in {}", tree_name));
  const ProcessResult result = run_process({{"sh", "-c", command}, policy}, HUGE_VAL);
  if (result.status == 0) return;
  const std::string& output = result.output;
  throw UsageError("--build: the command {} in {}:\n{}", describe_wait_status(result.status),
                   tree_name,
                   output.substr(output.size() - std::min(output.size(), kMaxShownOutputBytes)));
}

}  // namespace

void run_build_command(const std::string& command) { run_in_tree(command, {}, "the work tree"); }

void run_old_build_command(const std::string& command, const GitTree& tree) {
  const std::optional<fs::path> directory = tree.resolve_at_commit(fs::current_path());
  if (!directory || !is_within(*directory, tree.get_root())) {
    throw UsageError(
        "--build: that commit has no directory {}; run kbench in the repository's root",
        fs::current_path().string());
  }
  const TempDirectory temporary_directory(get_cache_directory() / "scratch");
  Policy policy{
      {tree.get_root(), temporary_directory.get_path()}, tree.list_changed_files(), *directory};
  if (policy.hidden_paths.size() > kMaxHiddenFiles) policy.hidden_paths = {tree.get_work_tree()};
  policy.only_hides_files = true;
  policy.variables = {{"TMPDIR", temporary_directory.get_path()}, {"PWD", *directory}};
  run_in_tree(command, policy,
              "the commit's tree, which cannot read the work tree's changed files");
}

}  // namespace kbench
