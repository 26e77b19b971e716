// What the child of a fork gets from gort.
#include "base/thread_probe.hpp"
#include "support/process.hpp"
#include "support/sandbox.hpp"
#include "support/support.hpp"

#include <fcntl.h>
#include <sys/wait.h>

namespace gort::test {
namespace {

TEST(Inheritance, OfAWatchedSignalIsItsEarlierDisposition) {
    in_fresh_process([] {
        const signal_watch watch{SIGTERM};
        const pid_t child = ::fork();
        if (child == 0) {
            ::kill(::getpid(), SIGTERM);
            ::_exit(0);
        }
        int status = 0;
        ASSERT_EQ(::waitpid(child, &status, 0), child);
        EXPECT_TRUE(testing::KilledBySignal(SIGTERM)(status));
        ::kill(::getpid(), SIGTERM);
        EXPECT_EQ(watch.channel().recv(), SIGTERM);
    });
}

TEST(Inheritance, OfDescriptorsIsNotRiskedToNameAThread) {
    in_fresh_process([] {
        refuse_call(SYS_openat, EPERM, {2, O_CLOEXEC, 0});
        std::array<char, 32> name{};
        const int worker = run([] { return ::gettid(); });
        EXPECT_TRUE(eventually(
            [&] { return detail::read_task_file(worker, "comm", name) == "gort-worker\n"; }));
    });
}

} // namespace
} // namespace gort::test
