// The virtual clock, and the seed's hold on every choice.
#include "support/support.hpp"

#include <set>

namespace gort::test {
namespace {

TEST(VirtualClock, TimesEveryKindOfWaitExactly) {
    simulate([] {
        const clock::time_point start = clock::now();
        sleep_for(24h);
        EXPECT_EQ(clock::now(), start + 24h);
        EXPECT_EQ(select(on_recv(after(2h)), on_timeout(1h)), 1U);
        EXPECT_EQ(clock::now(), start + 25h);

        const chan<clock::time_point> fired;
        after_func(5h, [fired] { fired.send(clock::now()); });
        EXPECT_EQ(fired.recv(), start + 30h);

        const ticker beat(2h);
        sleep_for(7h);
        EXPECT_EQ(beat.channel().recv(), start + 32h);
        EXPECT_EQ(beat.channel().recv(), start + 38h);
        EXPECT_EQ(clock::now(), start + 38h);
    });
}

TEST(VirtualClock, TimesContextsExactly) {
    simulate([] {
        const clock::time_point start = clock::now();
        const cancel_scope running = with_signals({});
        const cancel_scope day = with_timeout(running, 24h);
        EXPECT_EQ(day.deadline(), start + 24h);
        EXPECT_TRUE(sleep_for(day, 23h));
        task_group group(day);
        group.go([](const context& stop) { return sleep_for(stop, 2h); });
        day.done().recv();
        EXPECT_EQ(message_of<std::system_error>([&] { group.wait(); }), "deadline exceeded");
        EXPECT_EQ(clock::now(), start + 24h);
    });
}

TEST(VirtualClock, SleepersWakeInTheOrderOfTheirDeadlines) {
    std::vector<int> order;
    simulate([&] {
        wait_group group;
        for (int i = 0; i < 500; ++i) {
            group.go([&order, minutes = i * 7919 % 500] {
                sleep_for(std::chrono::minutes(minutes + 1));
                order.push_back(minutes);
            });
        }
    });
    EXPECT_EQ(order.size(), 500U);
    EXPECT_TRUE(std::ranges::is_sorted(order));
}

TEST(VirtualClock, TimesLocksAndDecidesWhenAWaiterHasStarved) {
    simulate([] {
        mutex lock;
        lock.lock();
        const clock::time_point start = clock::now();
        EXPECT_FALSE(lock.try_lock_for(1h));
        EXPECT_EQ(condition_variable().wait_for(lock, 1h), std::cv_status::timeout);
        EXPECT_EQ(clock::now(), start + 2h);

        wait_group waiter;
        waiter.go([&] { const lock_guard hold(lock); });
        do {
            sleep_for(300us);
            lock.unlock();
        } while (lock.try_lock());
        // The waiter first loses after more than a millisecond at 1200, and the next unlock is its.
        EXPECT_EQ(clock::now(), start + 2h + 1500us);
    });
}

std::string order_of_arrival(unsigned seed) {
    std::string order;
    simulate({.seed = seed}, [&] {
        const chan<char> letters;
        wait_group group;
        for (const char letter : {'a', 'b', 'c', 'd'}) {
            group.go([&, letter] {
                letters.send(letter);
                sleep_for(1s);
                letters.send(letter);
            });
        }
        for (int i = 0; i < 8; ++i) order += letters.recv().value_or('?');
    });
    return order;
}

std::string choices_of_select(unsigned seed) {
    std::string choices;
    simulate({.seed = seed}, [&] {
        const chan<unit> closed;
        closed.close();
        for (int i = 0; i < 12; ++i) {
            choices += std::to_string(select(on_recv(closed), on_recv(closed), on_recv(closed)));
        }
    });
    return choices;
}

TEST(Seed, AloneDecidesTheOutcome) {
    for (const auto outcome_of : {order_of_arrival, choices_of_select}) {
        std::set<std::string> outcomes;
        for (unsigned seed = 0; seed < 20; ++seed) {
            const std::string outcome = outcome_of(seed);
            EXPECT_EQ(outcome_of(seed), outcome) << "seed " << seed;
            outcomes.insert(outcome);
        }
        EXPECT_GT(outcomes.size(), 10U);
    }
}

TEST(Seed, GivesTheSameRunInEveryProcessAndBuild) {
    EXPECT_EQ(order_of_arrival(7) + choices_of_select(7), "acbdacdb120202102220");
}

TEST(Seed, SimulationsRunAtOnceBesideTheRealRuntime) {
    const std::string expected = order_of_arrival(3);
    std::vector<std::jthread> threads(3);
    const auto repeat = [&] {
        for (int round = 0; round < 100; ++round) ASSERT_EQ(order_of_arrival(3), expected);
    };
    for (auto& thread : threads) thread = std::jthread(repeat);
    run(repeat);
}

TEST(VirtualClock, BeginsInTheYear2000AndComputingTakesNoTime) {
    const auto start = simulate([] {
        const auto before = clock::now();
        std::this_thread::sleep_for(1ms);
        for (int i = 0; i < 100; ++i) run([] {});
        EXPECT_EQ(clock::now(), before);
        return before;
    });
    EXPECT_EQ(start.time_since_epoch(), std::chrono::sys_days(2000y / 1 / 1).time_since_epoch());
}

TEST(VirtualClock, TimersOfOneInstantFireInEveryOrder) {
    std::set<std::string> orders;
    EXPECT_FALSE(explore([&] {
        std::string order;
        for (const char letter : {'a', 'b', 'c'}) after_func(1s, [&, letter] { order += letter; });
        sleep_for(2s);
        orders.insert(order);
    }));
    EXPECT_EQ(orders.size(), 6U);
}

TEST(VirtualClock, ZeroTimerFiresThoughNobodyBlocks) {
    EXPECT_FALSE(explore({.runs = 100}, [] {
        bool fired = false;
        after_func(0s, [&] { fired = true; });
        while (!fired) yield();
    }));
}

TEST(VirtualClock, StopsWhenTheFunctionReturnsAndPendingCallbacksAreDestroyed) {
    const auto capture = std::make_shared<int>(0);
    int finished = 0;
    simulate([&] {
        after_func(1ns, [capture, own = std::make_shared<timer>(1h)] { ++*capture; });
        go([&] {
            yield();
            ++finished;
        });
    });
    EXPECT_EQ(finished, 1);
    EXPECT_EQ(*capture, 0);
    EXPECT_EQ(capture.use_count(), 1);
}

TEST(WaitUntilBlocked, ReturnsAfterDueTimersWithTheClockUnmoved) {
    EXPECT_FALSE(explore({.runs = 200}, [] {
        const cancel_scope limit = with_timeout({}, 5s);
        int stage = 0;
        go([&] {
            stage = 1;
            limit.done().recv();
            stage = 2;
        });
        const auto start = clock::now();
        wait_until_blocked();
        EXPECT_EQ(stage, 1);
        EXPECT_EQ(clock::now(), start);
        sleep_for(5s);
        wait_until_blocked();
        EXPECT_EQ(stage, 2);
    }));
}

TEST(WaitUntilBlocked, MisuseThrows) {
    EXPECT_THROW(wait_until_blocked(), std::logic_error);
    EXPECT_FALSE(in_simulation());
    simulate([] {
        EXPECT_TRUE(in_simulation());
        EXPECT_THROW(simulate([] {}), std::logic_error);
    });
    const auto twice = explore([] {
        go([] { wait_until_blocked(); });
        wait_until_blocked();
    });
    EXPECT_TRUE(mentions(twice.value_or(failure()).report, {"two goroutines"}));
}

} // namespace
} // namespace gort::test
