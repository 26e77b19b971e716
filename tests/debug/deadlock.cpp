// A deadlock is reported, and nothing that could still end is taken for one.
#include "sched/debug_seam.hpp"
#include "sched/thread_waits.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

#include <gort/net/readiness.hpp>

#include <sys/timerfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace gort::test {
namespace {

/// Time for the first look, the one that would report, and one more.
constexpr std::chrono::nanoseconds several_looks(detail::unlisted_wait +
                                                 (5 * detail::deadlock_check::interval / 2));

void expect_deadlock(std::vector<std::string> says, const std::function<void()>& body) {
    says.emplace_back("gort: fatal: deadlock");
    expect_ending({testing::KilledBySignal(SIGABRT), std::move(says)}, body);
}

TEST(Deadlock, OfAPlainMainThatNeverStartedAGoroutine) {
    const std::string site = "deadlock.cpp:" + std::to_string(__LINE__ + 1);
    const auto wait = [] { chan<int>().recv(); };
    expect_deadlock({"0 goroutines", "(main): waiting for a channel receive", site}, wait);
}

TEST(Deadlock, NamesEveryKindOfWait) {
    expect_deadlock({"\"sender\": waiting for a channel send on 0x", "a nil channel",
                     "\"chooser\": waiting for a select on 0x", "a mutex on 0x",
                     "a shared_mutex on 0x", "a condition_variable on 0x", "a semaphore on 0x",
                     "\"pinned\": waiting for a channel receive",
                     "(main): waiting for a wait_group", ": waiting for a select for"},
                    [] {
                        mutex held;
                        shared_mutex written;
                        semaphore single(1);
                        held.lock();
                        written.lock();
                        single.acquire();
                        wait_group group;
                        group.go({.name = "sender"}, [] { chan<int>().send(1); });
                        group.go([] { chan<int>(nullptr).recv(); });
                        group.go({.name = "chooser"},
                                 [] { select(on_recv(chan<int>()), on_recv(chan<int>())); });
                        group.go([&] { held.lock(); });
                        group.go([&] { written.lock_shared(); });
                        group.go([&] { single.acquire(); });
                        group.go([] {
                            mutex own;
                            std::unique_lock hold(own);
                            condition_variable().wait(hold, [] { return false; });
                        });
                        group.go({.name = "pinned"}, [] {
                            const pin_thread pin;
                            chan<int>().recv();
                        });
                        std::thread([] { select(); }).detach();
                    });
}

TEST(Deadlock, IsFoundOnceTheLastHopeHasGone) {
    expect_deadlock({"the thread has ended"}, [] {
        std::thread([] {
            std::this_thread::sleep_for(several_looks);
            std::fputs("the thread has ended\n", stderr);
        }).detach();
        run([] { select(); });
    });
}

TEST(Deadlock, IsNotHiddenByAnUnreadTickerACrashHandlerOrADumpBinding) {
    expect_deadlock({}, [] {
        const ticker unread(1ms);
        const dump_on_signal binding;
        static_cast<void>(std::signal(SIGFPE, [](int) { ::_exit(1); }));
        run([] { select(); });
    });
}

/// `prepare` arranges for the channel to be closed after several looks.
void expect_rescue(const std::function<void(const chan<unit>&)>& prepare) {
    in_fresh_process([&] {
        const chan<unit> rescue;
        go([] { select(); });
        prepare(rescue);
        rescue.recv();
    });
}

TEST(NoDeadlock, WhileAForeignThreadLives) {
    expect_rescue([](const chan<unit>& rescue) {
        // Made by a goroutine, it has a worker's name.
        run([&] {
            std::thread([rescue] {
                std::this_thread::sleep_for(several_looks);
                rescue.close();
            }).detach();
        });
    });
}

TEST(NoDeadlock, WhileAThreadWaitsWithALimit) {
    expect_rescue([](const chan<unit>& rescue) {
        std::thread([rescue] {
            select(on_timeout(several_looks));
            rescue.close();
        }).detach();
    });
}

TEST(NoDeadlock, WhileATimerIsPending) {
    expect_rescue(
        [](const chan<unit>& rescue) { after_func(several_looks, [rescue] { rescue.close(); }); });
}

TEST(NoDeadlock, WhileAGoroutineIsInASystemCall) {
    expect_rescue([](const chan<unit>& rescue) {
        go([rescue] {
            blocking([] { std::this_thread::sleep_for(several_looks); });
            rescue.close();
        });
    });
}

TEST(NoDeadlock, WhileADescriptorIsAwaited) {
    expect_rescue([](const chan<unit>& rescue) {
        go([rescue] {
            const int descriptor = ::timerfd_create(CLOCK_MONOTONIC, 0);
            const itimerspec setting{{}, detail::to_timespec(several_looks.count())};
            ::timerfd_settime(descriptor, 0, &setting, nullptr);
            EXPECT_TRUE(net::wait_readable(descriptor));
            rescue.close();
        });
    });
}

void raise_alarm_later() {
    ::ualarm(static_cast<useconds_t>(several_looks / 1us), 0);
}

TEST(NoDeadlock, WhileASignalIsWatched) {
    in_fresh_process([] {
        const signal_watch watch{SIGALRM};
        raise_alarm_later();
        EXPECT_EQ(watch.channel().recv(), SIGALRM);
    });
}

TEST(NoDeadlock, WhileTheProgramsOwnHandlerCouldEndIt) {
    in_fresh_process([] {
        static_cast<void>(std::signal(SIGALRM, [](int) { ::_exit(0); }));
        raise_alarm_later();
        run([] { select(); });
    });
}

TEST(NoDeadlock, WhileSomethingSleepsForEver) {
    expect_ending({testing::KilledBySignal(SIGALRM), {}, "deadlock"}, [] {
        raise_alarm_later();
        run([] { sleep_until(clock::time_point::max()); });
    });
}

} // namespace
} // namespace gort::test
