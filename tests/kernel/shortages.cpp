// Limits that run out, and a standard error that does not take what it is given.
#include "base/cgroup.hpp"
#include "base/report.hpp"
#include "support/process.hpp"
#include "support/sandbox.hpp"
#include "support/support.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <filesystem>
#include <fstream>

namespace gort::test {
namespace {

void lock_little_memory() {
    drop_privileges();
    set_soft_limit(RLIMIT_MEMLOCK, 1 << 20);
    ASSERT_EQ(::mlockall(MCL_FUTURE), 0);
}

TEST(Shortage, OfLockedMemoryIsNamed) {
    constexpr const char* limit = "(RLIMIT_MEMLOCK) 1048576";
    expect_ending({is_fatal, {"goroutine stacks", limit}}, [] {
        run([] {});
        lock_little_memory();
        run({.stack_size = 8 << 20}, [] {});
    });
}

TEST(Shortage, OfDescriptorsDoesNotLiftTheCpuQuota) {
    in_fresh_process([] {
        const std::filesystem::path root =
            testing::TempDir() + "gort-quota-" + std::to_string(::getpid());
        std::filesystem::create_directories(root / "proc/self");
        std::ofstream(root / "proc/self/cgroup") << "0::/\n";
        std::ofstream(root / "proc/self/mountinfo") << "30 21 0:26 / / rw - cgroup2 none rw\n";
        std::ofstream(root / "cpu.max") << "300000 100000\n";
        EXPECT_EQ(detail::cpu_quota(root), 3);
        set_soft_limit(RLIMIT_NOFILE, 0);
        EXPECT_EQ(detail::cpu_quota(root), 3);
        set_soft_limit(RLIMIT_NOFILE, 100);
        std::filesystem::remove_all(root);
        EXPECT_EQ(detail::cpu_quota(root), std::nullopt);
    });
}

/// Returns the end that reads.
int make_standard_error_a_pipe(int flags) {
    std::array<int, 2> ends{};
    EXPECT_EQ(::pipe(ends.data()), 0);
    EXPECT_EQ(::fcntl(ends[1], F_SETFL, flags), 0);
    ::dup2(ends[1], STDERR_FILENO);
    ::close(ends[1]);
    return ends[0];
}

TEST(StandardError, WithNoReaderEndsNoProcessAndDisguisesNoAbort) {
    in_fresh_process([] {
        ASSERT_NE(std::signal(SIGPIPE, SIG_DFL), SIG_ERR);
        ::close(make_standard_error_a_pipe(0));
        detail::report("a warning");
    });
    expect_ending({testing::KilledBySignal(SIGABRT), {}}, [] {
        ::close(make_standard_error_a_pipe(0));
        run([] { mutex().unlock(); });
    });
}

TEST(StandardError, ThatIsNonBlockingLosesNothing) {
    in_fresh_process([] {
        const int input = make_standard_error_a_pipe(O_NONBLOCK);
        const std::string text(1 << 20, 'x');
        const std::jthread writer([&] {
            detail::write_to_standard_error(text);
            ::close(STDERR_FILENO);
        });
        std::size_t total = 0;
        std::array<char, 64> piece{};
        for (ssize_t size = 0; (size = ::read(input, piece.data(), piece.size())) > 0;) {
            total += static_cast<std::size_t>(size);
        }
        EXPECT_EQ(total, text.size());
    });
}

TEST(Shortage, OfTimersIsNamed) {
    expect_ending({testing::ExitedWithCode(0), {"RLIMIT_SIGPENDING, ulimit -i, is 0"}}, [] {
        set_soft_limit(RLIMIT_SIGPENDING, 0);
        run([] {});
    });
}

} // namespace
} // namespace gort::test
