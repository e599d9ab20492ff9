#include "util/resources.hpp"

#include "support/workspace.hpp"

namespace kbench {
namespace {

constexpr std::size_t kMiB = 1 << 20;

// The workspace is the root of a fake /proc and /sys.
class ResourcesTest : public Workspace {
 protected:
  void SetUp() override { write_text("proc/meminfo", "MemAvailable: 1048576 kB\n"); }
};

TEST_F(ResourcesTest, UsesTightestLimitAmongCgroupV2Ancestors) {
  write_text("proc/self/cgroup", "0::/slurm/job/step\n");
  write_text("sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  write_text("sys/fs/cgroup/slurm/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(get_free_host_bytes(get_path()), 1024 * kMiB);
  EXPECT_EQ(get_cpu_count(get_path()), get_affinity_cpu_count());

  write_text("sys/fs/cgroup/slurm/job/memory.max", std::to_string(100 * kMiB));
  write_text("sys/fs/cgroup/slurm/job/memory.current", std::to_string(70 * kMiB));
  write_text("sys/fs/cgroup/slurm/job/memory.stat", "anon 1\ninactive_file 10485760\n");
  write_text("sys/fs/cgroup/slurm/cpu.max", "50000 100000\n");
  EXPECT_EQ(get_free_host_bytes(get_path()), 40 * kMiB);
  EXPECT_EQ(get_cpu_count(get_path()), 1);
}

TEST_F(ResourcesTest, ReadsCgroupV1Limits) {
  write_text("proc/self/cgroup", "5:memory:/job\n3:cpu,cpuacct:/job\n");
  write_text("sys/fs/cgroup/memory/job/memory.limit_in_bytes", std::to_string(100 * kMiB));
  write_text("sys/fs/cgroup/memory/job/memory.usage_in_bytes", std::to_string(25 * kMiB));
  write_text("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "100000");
  write_text("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000");
  EXPECT_EQ(get_free_host_bytes(get_path()), 75 * kMiB);
  EXPECT_EQ(get_cpu_count(get_path()), 1);
}

TEST_F(ResourcesTest, ReportCountsOnlyCpusInAffinityMask) {
  const CommandResult result = run_shell(
      "taskset -c $(taskset -pc $$ | grep -o '[0-9]*$') "
      "kbench vector_add --n 99 --shapes timed --device cpu --format json");
  EXPECT_EQ(parse_json(result.out)["environment"]["cpu_threads"], "1") << result.err;
}

}  // namespace
}  // namespace kbench
