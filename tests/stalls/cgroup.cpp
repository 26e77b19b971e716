// Quotas, read from a directory that imitates /proc and /sys.
#include "base/cgroup.hpp"

#include "support/support.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <random>

namespace gort::test {
namespace {

using files = std::map<std::string, std::string>;

std::optional<int> quota_of(files tree, const files& changes = {}) {
    const std::filesystem::path root =
        testing::TempDir() + "gort-cgroup-" + std::to_string(getpid());
    for (const auto& [path, text] : changes) tree[path] = text;
    for (const auto& [path, text] : tree) {
        std::filesystem::create_directories((root / path).parent_path());
        std::ofstream(root / path) << text;
    }
    const std::optional<int> quota = detail::cpu_quota(root);
    std::filesystem::remove_all(root);
    return quota;
}

constexpr const char* mounts = "proc/self/mountinfo";
constexpr const char* groups = "proc/self/cgroup";

const files version_2{{groups, "0::/pods/web\n"},
                      {mounts, "21 1 8:1 / / rw - ext4 /dev/sda rw\n"
                               "30 21 0:26 / /cg rw,nosuid shared:4 master:1 - cgroup2 none rw\n"},
                      {"cg/pods/cpu.max", "max 100000\n"},
                      {"cg/pods/web/cpu.max", "400000 100000\n"}};

const files both{{groups, "0::/\n5:cpuset:/other\n4:cpu,cpuacct:/docker/a:b\n"},
                 {mounts, "30 21 0:26 / /two rw - cgroup2 none rw\n"
                          "31 21 0:27 / /set rw - cgroup cgroup rw,cpuset\n"
                          "32 21 0:28 /docker/a:b /my\\040cpu rw - cgroup cgroup rw,cpu,cpuacct\n"},
                 {"two/cpu.max", "100000 100000\n"},
                 {"my cpu/cpu.cfs_quota_us", "600000\n"},
                 {"my cpu/cpu.cfs_period_us", "100000\n"}};

TEST(Cgroup, QuotaIsRoundedUp) {
    EXPECT_EQ(quota_of(version_2), 4);
    EXPECT_EQ(quota_of(version_2, {{"cg/pods/web/cpu.max", "201000 100000\n"}}), 3);
    EXPECT_EQ(quota_of(version_2, {{"cg/pods/web/cpu.max", "50000 100000"}}), 1);
}

TEST(Cgroup, TightestAncestorWins) {
    EXPECT_EQ(quota_of(version_2, {{"cg/pods/cpu.max", "300000 100000\n"}}), 3);
    EXPECT_EQ(quota_of(version_2, {{"cg/cpu.max", "900000 100000\n"}}), 4);
}

TEST(Cgroup, VersionOneWinsAndItsMountMayBeEscapedAndRooted) {
    EXPECT_EQ(quota_of(both), 6);
    EXPECT_EQ(quota_of(both, {{"my cpu/cpu.cfs_quota_us", "-1\n"}}), std::nullopt);
    EXPECT_EQ(quota_of(both, {{groups, "4:cpu:/docker/a:bc\n"}}), std::nullopt);
}

TEST(Cgroup, MissingOrMalformedFilesMeanNoLimit) {
    EXPECT_EQ(quota_of({}), std::nullopt);
    for (const char* text : {"", "max", "100000", "1 0", "0 1", "-1 100000", "1e5 100000", "1 2 3",
                             "99999999999999999999 1"}) {
        EXPECT_EQ(quota_of(version_2, {{"cg/pods/web/cpu.max", text}}), std::nullopt) << text;
    }
    for (const char* text : {"", "0", "0:", "::", "0::/../cg/pods/web"}) {
        EXPECT_EQ(quota_of(version_2, {{groups, text}}), std::nullopt) << text;
    }
    EXPECT_EQ(quota_of(version_2, {{mounts, "- cgroup2 none rw\n1 2 3 / /cg rw -"}}), std::nullopt);
}

TEST(Cgroup, FuzzedFilesGiveAPositiveQuotaOrNone) {
    std::mt19937 random(1);
    constexpr std::string_view pieces = "\\ \n:/-,.0189x\xff";
    int limited = 0;
    for (int round = 0; round < 500; ++round) {
        files tree = round % 2 == 0 ? version_2 : both;
        for (auto& [path, text] : tree) {
            while (random() % 2 == 0) {
                text.replace(random() % (text.size() + 1), random() % 4, random() % 3,
                             pieces[random() % pieces.size()]);
            }
        }
        const std::optional<int> quota = quota_of(tree);
        ASSERT_GT(quota.value_or(1), 0);
        limited += quota ? 1 : 0;
    }
    EXPECT_GT(limited, 0);
}

} // namespace
} // namespace gort::test
