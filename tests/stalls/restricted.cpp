// Programs and containers that deny gort its signal, or a system call.
#include "stalls/support.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <csignal>
#include <future>

namespace gort::test {
namespace {

/// For this thread and those that it starts.
void refuse_call(unsigned number) {
    std::array<sock_filter, 4> rules{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                      {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, number},
                                      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM},
                                      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
    const sock_fprog program{rules.size(), rules.data()};
    ASSERT_EQ(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    ASSERT_EQ(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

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
            refuse_call(static_cast<unsigned>(number));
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
