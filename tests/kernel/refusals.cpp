// What gort does when the kernel refuses a call. stalls/restricted.cpp has the scheduler's
// progress.
#include "base/thread_probe.hpp"
#include "debug/landmarks.hpp"
#include "net/sockets.hpp"
#include "support/process.hpp"
#include "support/sandbox.hpp"
#include "support/support.hpp"

#include <linux/futex.h>

#include <sstream>

namespace gort::test {
namespace {

[[gnu::noinline]] std::size_t descend(std::size_t depth) {
    const volatile std::size_t kept = depth;
    return kept == ~0UL ? 0 : descend(depth + 1) + kept;
}

/// Stacks from several slabs, a channel that gets biased, timers, a socket and a dump.
void use_every_part() {
    const chan<int> numbers(8);
    wait_group group;
    for (int i = 0; i < 200; ++i) {
        group.go([&] {
            sleep_for(1ms);
            for (int n = 0; n < 200; ++n) numbers.send(1);
        });
    }
    const auto [near, far] = must(net::connected_pair());
    group.go([&, out = near] {
        int sum = 0;
        for (int n = 0; n < 200 * 200; ++n) sum += numbers.recv().value_or(0);
        must(out.write(std::to_string(sum)));
    });
    std::string sum(5, ' ');
    must(far.read_exactly(sum));
    EXPECT_EQ(sum, "40000");
    std::ostringstream dump;
    run({.name = "onlooker"}, [&] { dump_goroutines(dump); });
    EXPECT_TRUE(mentions(dump.str(), {"onlooker"}));
}

TEST(Refusal, OfEveryOptionalCallLeavesAllWorkingAndStacksGuarded) {
    for (const int error : {EPERM, ENOSYS}) {
        expect_ending({is_fatal, {"all worked", "stack overflow"}}, [error] {
            for (const int number :
                 {SYS_membarrier, SYS_madvise, SYS_process_madvise, SYS_pidfd_open, SYS_uname,
                  SYS_timer_create, SYS_rt_tgsigqueueinfo, SYS_sched_getaffinity,
                  SYS_sched_setaffinity, SYS_sched_getattr, SYS_sched_setattr, SYS_sched_yield,
                  SYS_getcpu, SYS_openat, SYS_ppoll, SYS_mincore}) {
                refuse_call(number, error);
            }
            use_every_part();
            if (!testing::Test::HasFailure()) std::fputs("all worked\n", stderr);
            run([] { descend(0); });
        });
    }
}

// Guard regions are then made one by one.
TEST(Refusal, OfAdviceInBulkLeavesStacksGuarded) {
    expect_ending({is_fatal, {"stack overflow"}}, [] {
        refuse_call(SYS_process_madvise);
        run([] { descend(0); });
    });
}

TEST(Refusal, OfTheFutexIsFatalInsteadOfASpin) {
    expect_ending({is_fatal, {"refuses futex", "not implemented"}}, [] {
        refuse_call(SYS_futex, ENOSYS, {1, ~0U, FUTEX_WAIT_BITSET_PRIVATE});
        sleep_for(hang_limit);
    });
}

TEST(Refusal, OfThreadClocksIsFatalInsteadOfAStall) {
    expect_ending({is_fatal, {"refuses clock_gettime"}}, [] {
        constexpr std::uint32_t negative = 1U << 31; // as the clocks of threads are
        refuse_call(SYS_clock_gettime, EPERM, {0, negative, negative});
        run([] {});
    });
}

TEST(Refusal, OfASignalStackIsFatalInsteadOfUnexplainedOverflows) {
    expect_ending({is_fatal, {"refuses sigaltstack"}}, [] {
        refuse_call(SYS_sigaltstack);
        run([] {});
    });
}

TEST(Refusal, OfTimersLeavesRunningStacksInAFatalDump) {
    expect_ending({is_fatal, {"not locked", "landmark::outer"}}, [] {
        refuse_call(SYS_timer_create, EAGAIN);
        static std::atomic<bool> running = false;
        go(landmark::outer, [] {
            for (;;) running = true;
        });
        ASSERT_TRUE(eventually([] { return running.load(); }));
        mutex().unlock();
    });
}

// The kernel then does not say which call a thread sleeps in.
TEST(Refusal, OfDumpabilityLetsNoProfileSignalReachSigwait) {
    in_fresh_process([] {
        drop_privileges();
        std::atomic<int> id = 0;
        std::thread collector([&] {
            sigset_t all;
            ::sigfillset(&all);
            ::pthread_sigmask(SIG_SETMASK, &all, nullptr);
            id = ::gettid();
            EXPECT_EQ(::sigwaitinfo(&all, nullptr), SIGUSR1);
            const detail::nanos end =
                detail::read_clock(CLOCK_THREAD_CPUTIME_ID) + (30 * detail::millisecond);
            while (detail::read_clock(CLOCK_THREAD_CPUTIME_ID) < end) {
            }
            const timespec at_once{};
            EXPECT_EQ(::sigtimedwait(&all, nullptr, &at_once), -1);
        });
        EXPECT_TRUE(eventually([&] { return id != 0 && detail::thread_state_letter(id) == 'S'; }));
        const profiler running(profile_kind::processor_time, 1000);
        ::pthread_kill(collector.native_handle(), SIGUSR1);
        collector.join();
    });
}

} // namespace
} // namespace gort::test
