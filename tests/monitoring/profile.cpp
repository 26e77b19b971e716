#include "debug/landmarks.hpp"
#include "debug/process_threads.hpp"
#include "monitoring/work.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

#include <poll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace gort::test {
namespace {

struct share {
    std::int64_t count = 0;
    double milliseconds = 0;
};

/// Of the samples that have the function anywhere in their stack.
share share_of(const profile& taken, std::string_view function, std::string_view state = {}) {
    share found;
    for (const profile::sample& one : taken.samples) {
        bool has_function = false;
        for (const std::size_t place : one.stack) {
            for (const profile::frame& frame : taken.locations.at(place).frames) {
                has_function |= frame.function.contains(function);
            }
        }
        if (!has_function || (!state.empty() && one.state != state)) continue;
        found.count += one.count;
        found.milliseconds += std::chrono::duration<double, std::milli>(one.time).count();
    }
    return found;
}

TEST(ProcessorProfile, SharesTimeAmongGoroutinesAndThreads) {
    profiler running(profile_kind::processor_time, 1000);
    std::thread later([] { landmark::other([] { planted::warm_function(200ms); }); });
    run([] { landmark::outer([] { planted::hot_function(400ms); }); });
    later.join();
    const profile taken = running.stop();

    // A thread is found some time after it starts, and what it did until then is named as such.
    const double unsampled = share_of(taken, "[not sampled]").milliseconds;
    const double hot = share_of(taken, "planted::hot_function").milliseconds;
    const double warm = share_of(taken, "planted::warm_function").milliseconds;
    EXPECT_NEAR(hot, 400, 40 + unsampled);
    EXPECT_NEAR(warm, 200, 40 + unsampled);
    EXPECT_GT(hot, 0);
    EXPECT_GT(warm, 0);
    EXPECT_GE(share_of(taken, "landmark::outer").milliseconds, hot);
    EXPECT_GE(share_of(taken, "").milliseconds, 599);
    EXPECT_EQ(taken.period, 1ms);
}

TEST(ProcessorProfile, InterruptsNoSystemCall) {
    std::atomic<int> interruptions{0};
    const auto alternate = [&] {
        for (int round = 0; round < 150; ++round) {
            planted::compute(500us);
            const timespec moment{.tv_sec = 0, .tv_nsec = 200'000};
            if (ppoll(nullptr, 0, &moment, nullptr) != 0) ++interruptions;
        }
    };
    profiler running(profile_kind::processor_time, 10'000);
    {
        wait_group all;
        all.go(alternate);
        all.go([] { planted::hot_function(100ms); });
        alternate();
    }
    EXPECT_GT(share_of(running.stop(), "hot_function").count, 0);
    EXPECT_EQ(interruptions, 0);
}

TEST(ProcessorProfile, LeavesTheProgramItsSignals) {
    in_fresh_process([] {
        static std::atomic<int> urgent{0};
        static std::atomic<int> own_samples{0};
        static_cast<void>(std::signal(SIGURG, [](int) { ++urgent; }));
        static_cast<void>(std::signal(SIGPROF, [](int) { ++own_samples; }));
        const itimerval every{.it_interval = {0, 1000}, .it_value = {0, 1000}};
        setitimer(ITIMER_PROF, &every, nullptr);

        profiler running(profile_kind::processor_time, 1000);
        run([] {});
        shutdown(); // which must not take the handler away
        planted::hot_function(100ms);
        static_cast<void>(std::raise(SIGURG));
        EXPECT_GT(share_of(running.stop(), "hot_function").count, 0);
        planted::compute(10ms);
        EXPECT_EQ(urgent, 1);
        EXPECT_GT(own_samples, 0);
        static_cast<void>(std::raise(SIGURG));
        EXPECT_EQ(urgent, 2);
    });
}

TEST(ProcessorProfile, SendsNothingToAThreadThatCollectsSignals) {
    sigset_t all;
    sigfillset(&all);
    sigset_t earlier;
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    profiler running(profile_kind::processor_time, 1000);
    planted::compute(50ms);
    const timespec at_once{};
    EXPECT_EQ(sigtimedwait(&all, nullptr, &at_once), -1);
    EXPECT_GE(share_of(running.stop(), "[not sampled]").milliseconds, 40);
    pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
}

TEST(ProcessorProfile, SendsNothingToAThreadThatLetsSignalsInOnlyWhileItWaits) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    std::atomic<int> id{0};
    std::thread polling([&] {
        sigset_t mask;
        sigfillset(&mask);
        pthread_sigmask(SIG_SETMASK, &mask, nullptr);
        sigemptyset(&mask);
        id = gettid();
        pollfd input{.fd = ends[0], .events = POLLIN, .revents = 0};
        EXPECT_EQ(ppoll(&input, 1, nullptr, &mask), 1);
        planted::compute(30ms);
        const timespec moment{.tv_sec = 0, .tv_nsec = 1000};
        EXPECT_EQ(ppoll(nullptr, 0, &moment, &mask), 0);
    });
    EXPECT_TRUE(eventually([&] { return id != 0 && detail::find_blocked_call(id); }));
    const profiler running(profile_kind::processor_time, 1000);
    close(ends[1]);
    polling.join();
    close(ends[0]);
}

TEST(Profiles, SurviveSwitchesExceptionsAndPreemption) {
    const metrics_snapshot before = read_metrics();
    profiler computing(profile_kind::processor_time, 10'000);
    profiler waiting(profile_kind::blocked_time);
    std::atomic<bool> done{false};
    const chan<int> values;
    {
        wait_group all;
        for (int i = 0; i < 3; ++i) {
            all.go([&] {
                while (!done) {
                    EXPECT_THROW(landmark::outer([] { throw std::range_error("x"); }),
                                 std::range_error);
                }
            });
        }
        all.go([&] {
            for (int value = 0; !done; ++value) values.send(value);
            values.close();
        });
        all.go([&] {
            for (int expected = 0; const int value : values) {
                if (value != expected++) ADD_FAILURE();
                all.go([] {});
            }
        });
        EXPECT_TRUE(
            eventually([&] { return read_metrics().preemptions > before.preemptions + 40; }));
        done = true;
    }
    EXPECT_GT(share_of(computing.stop(), "landmark::outer").count, 0);
    EXPECT_GT(share_of(waiting.stop(), "").count, 0);
}

TEST(Profiler, RefusesWhatItCannotDo) {
    EXPECT_THROW(static_cast<void>(profiler(profile_kind::goroutines)), std::invalid_argument);
    EXPECT_THROW(static_cast<void>(profiler(profile_kind::processor_time, 0)),
                 std::invalid_argument);
    for (const profile_kind kind : {profile_kind::processor_time, profile_kind::blocked_time}) {
        profiler first(kind);
        EXPECT_THROW(static_cast<void>(profiler(kind)), profiler_busy);
        EXPECT_EQ(first.stop().kind, kind);
        EXPECT_THROW(static_cast<void>(first.stop()), std::logic_error);
        const profiler discarded(kind);
    }
}

TEST(BlockedProfile, CountsThePartOfEachWaitThatLiesWithinIt) {
    const chan<unit> early;
    const chan<unit> never_sent;
    crew others;
    others.park([&] { landmark::outer([&] { static_cast<void>(early.recv()); }); });
    for (int i = 0; i < 7; ++i) {
        others.park([&] { landmark::other([&] { static_cast<void>(never_sent.recv()); }); });
    }
    sleep_for(100ms);

    profiler running(profile_kind::blocked_time);
    const double slept = run([] {
        planted::compute(20ms); // which is no part of the wait
        const auto since = clock::now();
        landmark::inner([] { sleep_for(50ms); });
        return std::chrono::duration<double, std::milli>(clock::now() - since).count();
    });
    early.close();
    EXPECT_TRUE(eventually([] { return live_goroutines() == 7; }));
    const profile taken = running.stop();
    never_sent.close();

    const double whole = std::chrono::duration<double, std::milli>(taken.duration).count();
    const share sleeper = share_of(taken, "landmark::inner", "sleep");
    EXPECT_EQ(sleeper.count, 1);
    EXPECT_GE(sleeper.milliseconds, 40);
    EXPECT_LE(sleeper.milliseconds, slept);
    const share ended = share_of(taken, "landmark::outer", "chan_recv");
    EXPECT_GE(ended.milliseconds, 70);
    EXPECT_LE(ended.milliseconds, whole);
    const share unended = share_of(taken, "landmark::other", "chan_recv");
    EXPECT_EQ(unended.count, 7);
    EXPECT_NEAR(unended.milliseconds, 7 * whole, 0.01);
}

TEST(BlockedProfile, LeavesOutAWaitThatAnotherObserverSawEnd) {
    const int usual = set_procs(1);
    const profile taken = run([] {
        semaphore gate(1);
        gate.acquire();
        const chan<unit> go_on;
        wait_group group;
        {
            const goroutine_hooks other({});
            group.go([&] { gate.acquire(), go_on.recv(); });
            EXPECT_TRUE(eventually([] { return read_metrics().goroutines("semaphore") == 1; }));
            gate.release();
            EXPECT_TRUE(eventually([] { return read_metrics().goroutines("chan_recv") == 1; }));
        }
        go_on.send({});
        profiler running(profile_kind::blocked_time);
        planted::compute(1ms);
        group.wait();
        return running.stop();
    });
    set_procs(usual);
    for (const profile::sample& one : taken.samples) EXPECT_NE(one.state, "semaphore");
}

TEST(BlockedProfile, EstimatesManyShortWaits) {
    profiler running(profile_kind::blocked_time);
    std::atomic<std::int64_t> waited{0};
    {
        wait_group all;
        for (int i = 0; i < 200; ++i) {
            all.go([&] {
                const auto since = clock::now();
                landmark::outer([] {
                    for (int round = 0; round < 500; ++round) sleep_for(300us);
                });
                waited += std::chrono::nanoseconds(clock::now() - since).count();
            });
        }
    }
    const double expected = static_cast<double>(waited) / 1e6;
    EXPECT_NEAR(share_of(running.stop(), "landmark::outer").milliseconds, expected, expected * 0.3);
}

TEST(GoroutineProfile, CountsThemByStackAndState) {
    mutex lock;
    lock.lock();
    const chan<unit> release;
    crew others;
    for (int i = 0; i < 9; ++i) {
        others.park([&] { landmark::outer([&] { static_cast<void>(release.recv()); }); });
    }
    others.park([&] { landmark::other([&] { const lock_guard hold(lock); }); });
    const profile taken = run(&profile_goroutines);
    EXPECT_EQ(share_of(taken, "landmark::outer", "chan_recv").count, 9);
    EXPECT_EQ(share_of(taken, "landmark::other", "mutex").count, 1);
    EXPECT_EQ(share_of(taken, "", "running").count, 1);
    release.close();
    lock.unlock();
}

TEST(Profile, TheChildOfAForkCanDropItsParentsProfiler) {
    in_fresh_process([] {
        std::optional<profiler> inherited(std::in_place, profile_kind::processor_time);
        const pid_t child = fork();
        if (child == 0) {
            run([] {}); // its threads take the place of the profiler's
            inherited.reset();
            _exit(0);
        }
        int status = -1;
        waitpid(child, &status, 0);
        EXPECT_EQ(status, 0);
    });
}

} // namespace
} // namespace gort::test
