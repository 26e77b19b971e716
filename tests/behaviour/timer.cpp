// Sleeps, channel timers and after_func. The rules are tested on the virtual clock; the real one
// serves for the kernel's timing, for plain threads, and for races between cores.
#include "support/support.hpp"

#include <limits>

namespace gort::test {
namespace {

constexpr clock::duration endless = clock::duration::max();
using seconds = std::chrono::duration<double>;

static_assert(interval(-1s).length() == 0ns);
static_assert(interval(std::chrono::duration<int, std::pico>(1)).length() == 1ns);
static_assert(interval(std::chrono::hours::max()).length() == endless);
static_assert(interval(seconds(1e300)).length() == endless);
static_assert(interval(seconds(std::numeric_limits<double>::quiet_NaN())).length() == 0ns);
static_assert(interval(endless).after(clock::time_point(1ns)) == clock::time_point::max());

TEST_FROM_ALL(Sleep, ClockIsTheMonotonicClock) {
    const auto before = std::chrono::steady_clock::now();
    const clock::time_point now = clock::now();
    EXPECT_LE(before, now);
    EXPECT_LE(now, std::chrono::steady_clock::now());
}

TEST_FROM_ALL(Sleep, NeverEndsEarly) {
    crew sleepers;
    for (int i = 0; i < 24; ++i) {
        sleepers.start([i] {
            for (const clock::duration length : {1ns * i, 37'000ns * i, 111'000ns * (24 - i)}) {
                const clock::time_point start = clock::now();
                sleep_for(length);
                EXPECT_GE(clock::now() - start, length);
                sleep_until(start + (2 * length));
                EXPECT_GE(clock::now() - start, 2 * length);
            }
            sleep_until(clock::time_point::min());
        });
    }
}

TEST_FROM_ALL(Timer, DeliversItsDueTimeOnceAndNeverEarly) {
    const clock::time_point start = clock::now();
    const recv_chan<clock::time_point> alarm = after(2ms);
    const clock::time_point made = clock::now();
    const clock::time_point due = alarm.recv().value_or(start);
    EXPECT_GE(clock::now(), due);
    EXPECT_GE(due, start + 2ms);
    EXPECT_LE(due, made + 2ms);
    EXPECT_EQ(error_of(alarm.try_recv()), errc::would_block);
}

TEST_FROM_ALL(Timer, OfZeroOrLessIsDueAtOnce) {
    EXPECT_TRUE(after(0s).try_recv());
    EXPECT_TRUE(after(-1h).try_recv());
    EXPECT_EQ(select(on_recv(after(0s)), otherwise()), 0U);
}

TEST_SIMULATED(Timer, ThatOverflowsNeverFiresAndDisturbsNoOther) {
    const timer forever(std::chrono::years::max());
    const timer callback = after_func(endless, [] { ADD_FAILURE(); });
    EXPECT_EQ(select(on_recv(forever.channel()), on_recv(after(1ms))), 1U);
    EXPECT_TRUE(forever.stop());
    EXPECT_TRUE(callback.stop());
}

TEST_SIMULATED(Timer, OverdueValueIsReadyAndCarriesTheDueTime) {
    const timer alarm(1ms);
    const clock::time_point made = clock::now();
    sleep_for(3ms);
    EXPECT_EQ(alarm.channel().size(), 0U);
    EXPECT_EQ(alarm.channel().capacity(), 0U);
    EXPECT_EQ(alarm.channel().try_recv(), made + 1ms);
}

TEST_SIMULATED(Timer, StopAndResetTellWhetherTheValueWasStillToBeReceived) {
    const timer alarm;
    EXPECT_FALSE(alarm.stop());
    EXPECT_FALSE(alarm.reset(1h));
    EXPECT_TRUE(alarm.reset(100us));
    sleep_for(1ms);
    EXPECT_TRUE(alarm.reset(100us)) << "overdue, but not received";
    sleep_for(1ms);
    EXPECT_TRUE(alarm.stop()) << "overdue, but not received";
    EXPECT_FALSE(alarm.stop());
    EXPECT_FALSE(alarm.reset(100us));
    alarm.channel().recv();
    EXPECT_FALSE(alarm.stop());
}

TEST_FROM_ALL(Timer, NoStaleValueAfterStopOrReset) {
    const timer alarm;
    for (int i = 0; i < 100; ++i) {
        // A wait that ends at about the due time leaves the timer firing while it is changed.
        alarm.reset(30us);
        select(on_recv(alarm.channel()), on_timeout(std::chrono::microseconds(i % 40)));
        if (i % 2 == 0) {
            alarm.stop();
        } else {
            alarm.reset(1h);
        }
        ASSERT_EQ(error_of(alarm.channel().try_recv()), errc::would_block);
        ASSERT_EQ(select(on_recv(alarm.channel()), on_timeout(40us)), 1U);
    }
}

TEST_FROM_ALL(Timer, EitherStopOrTheReceiverGetsEachSetting) {
    const timer alarm;
    const chan<unit> quit;
    int received = 0;
    int stopped = 0;
    crew receiver;
    receiver.start([&] {
        while (select(on_recv(alarm.channel()), on_recv(quit)) == 0) ++received;
    });
    for (int i = 0; i < 200; ++i) {
        alarm.reset(std::chrono::microseconds(i % 100));
        sleep_for(20us);
        stopped += alarm.stop() ? 1 : 0;
    }
    quit.close();
    receiver.join();
    EXPECT_EQ(received + stopped, 200);
}

TEST_FROM_ALL(Timer, ResetReachesAParkedReceiver) {
    for (const bool stop_first : {false, true}) {
        const timer alarm(1h);
        crew receivers;
        receivers.park([&] { EXPECT_TRUE(alarm.channel().recv()); });
        receivers.park([&] { EXPECT_EQ(select(on_recv(alarm.channel()), on_timeout(2h)), 0U); });
        if (stop_first) alarm.stop();
        alarm.reset(100us);
        // One value serves one receiver. The other goes on waiting, for the next setting.
        while (sleep_for(1ms), alarm.reset(100us)) {
        }
    }
}

TEST_SIMULATED(Timer, MovedLaterDoesNotFireAtTheOldTime) {
    const timer alarm(1h);
    clock::time_point fired;
    crew receiver;
    receiver.park([&] {
        alarm.channel().recv();
        fired = clock::now();
    });
    alarm.reset(2ms);
    const clock::time_point moved = clock::now();
    EXPECT_TRUE(alarm.reset(6ms));
    receiver.join();
    EXPECT_EQ(fired, moved + 6ms);
}

TEST_SIMULATED(Timer, ChannelOutlivesItsTimer) {
    const recv_chan<clock::time_point> alarm = timer(1ms).channel();
    EXPECT_TRUE(alarm.recv());
}

TEST_SIMULATED(AfterFunc, RunsOnItsOwnGoroutineAfterTheHandleIsDropped) {
    const chan<clock::time_point> fired;
    const chan<unit> gate;
    const clock::time_point start = clock::now();
    after_func(1ms, [fired, gate] {
        gate.recv(); // must not hold up the next timer
        fired.send(clock::now());
    });
    after_func(2ms, [gate] { gate.close(); });
    EXPECT_EQ(fired.recv(), start + 2ms);
}

TEST_FROM_ALL(AfterFunc, StopPreventsTheRunAndFreesTheCallback) {
    const auto capture = std::make_shared<int>();
    {
        const timer pending = after_func(1h, [capture] { ADD_FAILURE(); });
        EXPECT_FALSE(pending.channel());
        EXPECT_TRUE(pending.stop());
        EXPECT_FALSE(pending.stop());
    }
    EXPECT_TRUE(eventually([&] { return capture.use_count() == 1; }));
}

TEST_SIMULATED(AfterFunc, StopDoesNotWaitAndResetOverlapsTheFirstRun) {
    const chan<unit> started;
    const chan<unit> gate;
    const timer repeating = after_func(0s, [started, gate] {
        started.send({});
        gate.recv();
    });
    started.recv();
    EXPECT_FALSE(repeating.stop());
    EXPECT_FALSE(repeating.reset(100us));
    started.recv();
    gate.close();
}

TEST_FROM_ALL(AfterFunc, EitherStopOrTheCallbackGetsEachSetting) {
    std::atomic<int> settled = 0;
    const timer racing = after_func(1h, [&] { ++settled; });
    for (int i = 0; i < 200; ++i) {
        racing.reset(std::chrono::microseconds(i % 100));
        sleep_for(20us);
        if (racing.stop()) ++settled;
    }
    crew().settle();
    EXPECT_TRUE(eventually([&] { return settled == 200; })) << settled;
}

TEST_FROM_ALL(AfterFunc, ManyTimersFireWhileOthersAreRemoved) {
    constexpr int count = 3000;
    std::atomic<int> fired = 0;
    std::vector<timer> doomed;
    for (int i = 0; i < count; ++i) {
        const auto length = std::chrono::microseconds(i * 7919 % 5000);
        after_func(length, [&fired, due = clock::now() + length] {
            EXPECT_GE(clock::now(), due);
            ++fired;
        });
        doomed.push_back(after_func(1h + length, [] { ADD_FAILURE(); }));
    }
    for (const timer& one : doomed) EXPECT_TRUE(one.stop());
    EXPECT_TRUE(eventually([&] { return fired == count; }));
}

} // namespace
} // namespace gort::test
