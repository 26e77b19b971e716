// Programs and containers that deny gort its signal, or a system call.
#include "stalls/support.hpp"
#include "support/sandbox.hpp"

#include <csignal>
#include <future>

namespace gort::test {
namespace {

void expect_progress(const std::function<void()>& prepare_hog = [] {}) {
    std::promise<void> release;
    const auto released = release.get_future().share();
    wait_group blocked;
    for (int i = 0; i < 4; ++i) blocked.go([released] { released.wait(); });
    const hogs busy(4, prepare_hog);
    EXPECT_TRUE(busy.all_advance());
    run([&] {
        sleep_for(1ms);
        release.set_value();
    });
    blocked.wait();
}

void block_all_signals() {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

TEST(Restricted, ProgressWithoutMembarrierTimersOrProc) {
    for (const int number : {SYS_membarrier, SYS_timer_create, SYS_openat, SYS_sched_setattr}) {
        in_fresh_process([number] {
            refuse_call(number);
            expect_progress();
        });
    }
}

TEST(Restricted, ProgressBesideHogsThatMaskTheSignal) {
    in_fresh_process([] { expect_progress(block_all_signals); });
}

TEST(Restricted, ProgressAfterTheProgramReplacesTheHandler) {
    in_fresh_process([] {
        run([] {});
        ASSERT_NE(std::signal(SIGURG, SIG_IGN), SIG_ERR);
        expect_progress();
    });
}

TEST(Restricted, MaskOfTheStartingThreadReachesWorkersButLeavesTheCap) {
    in_fresh_process([] {
        set_environment("GORT_PROCS", "1");
        block_all_signals();
        run([] {
            sigset_t mask;
            ::pthread_sigmask(SIG_SETMASK, nullptr, &mask);
            EXPECT_EQ(::sigismember(&mask, SIGTERM), 1);
        });
        const hogs busy(4);
        EXPECT_LE(cores_used_over(500ms), 1.1);
    });
}

TEST(Restricted, EarlierHandlerGetsTheProgramsSignalsAndNoneOfOurs) {
    in_fresh_process([] {
        static std::atomic<int> received = 0;
        ASSERT_NE(std::signal(SIGURG, [](int) { ++received; }), SIG_ERR);
        expect_progress();
        EXPECT_EQ(received, 0);
        run([] { EXPECT_EQ(std::raise(SIGURG), 0); });
        EXPECT_EQ(received, 1);
    });
}

} // namespace
} // namespace gort::test
