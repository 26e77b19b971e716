// What the scheduler promises: no lost wake-up, no starvation, and a cap on parallelism.
#include "support/support.hpp"

namespace gort::test {
namespace {

/// Computes, with no call into the scheduler, until `condition` holds. False at the hang limit.
bool spin_until(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + hang_limit;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::yield(); // there may be more processors than cores
    }
    return true;
}

TEST(Scheduler, StarterKeepsRunning) {
    if (procs() > 1) GTEST_SKIP() << "another processor may take the new goroutine";
    run([] {
        std::atomic<bool> started = false;
        wait_group group;
        group.go([&] { started = true; });
        sleep_for(0s);
        sleep_for(-1h);
        EXPECT_FALSE(started) << "neither go nor an empty sleep yields";
    });
}

TEST(Scheduler, NewGoroutinesRunNewestFirstWithTurnsForTheOldest) {
    if (procs() > 1) GTEST_SKIP() << "the order is that of one processor";
    int oldest = 0;
    int newest = 199;
    run([&] {
        wait_group group;
        for (int i = 0; i < 200; ++i) {
            group.go([&, i] { EXPECT_EQ(i, i == newest ? newest-- : oldest++); });
        }
    });
    EXPECT_LT(oldest, 100);
}

TEST(Scheduler, WokenGoroutinesRunInArrivalOrderApartFromTheLast) {
    if (procs() > 1) GTEST_SKIP() << "the order is that of one processor";
    constexpr int count = 20;
    const chan<int> turns;
    std::vector<int> order;
    crew sleepers;
    for (int i = 0; i < count; ++i) sleepers.park([&] { order.push_back(*turns.recv()); });
    run([&] {
        for (int i = 0; i < count; ++i) turns.send(i);
    });
    sleepers.join();
    EXPECT_EQ(std::erase(order, count - 1), 1U);
    EXPECT_TRUE(std::ranges::is_sorted(order)) << testing::PrintToString(order);
}

TEST_FROM_ALL(Scheduler, AsManyGoroutinesAsProcessorsRunAtOnce) {
    const int count = procs();
    for (int round = 0; round < 20; ++round) {
        std::atomic<int> arrived = 0;
        const chan<unit> gate;
        wait_group group;
        for (int i = 0; i < count; ++i) {
            group.go([&] {
                if (round % 2 == 1) gate.recv(); // woken together, rather than started together
                ++arrived;
                EXPECT_TRUE(spin_until([&] { return arrived == count; }));
            });
        }
        if (round % 2 == 1) crew().settle();
        gate.close();
    }
}

// The ping-pong teaches the scheduler that this waker parks at once, so it wakes no other
// processor.
TEST(Scheduler, WokenGoroutineRunsWhileItsWakerGoesOnComputing) {
    if (procs() == 1) GTEST_SKIP() << "needs an idle processor";
    run([] {
        const chan<int> ping;
        const chan<int> pong(1);
        std::atomic<int> seen = -1;
        wait_group group;
        group.go([&] {
            for (const int value : ping) pong.send(seen = value);
        });
        const close_guard closing(ping);
        for (int i = 0; i < 20'000; ++i) {
            ping.send(i);
            if (i % 1000 == 999) {
                ASSERT_TRUE(spin_until([&] { return seen == i; }));
            }
            pong.recv();
        }
    });
}

// A processor that only passes messages shuts thieves out, and this one never opens up again.
TEST(Scheduler, QueuedGoroutinesRunWhenAChatteringProcessorTurnsToComputing) {
    if (procs() == 1) GTEST_SKIP() << "needs an idle processor";
    for (int round = 0; round < 10; ++round) {
        run([] {
            const chan<int> values;
            std::atomic<int> ran{0};
            wait_group group;
            group.go([&] {
                while (values.recv()) {
                }
                ++ran;
            });
            for (int i = 0; i < 50'000; ++i) values.send(i);
            values.close();
            group.go([&] { ++ran; });
            while (ran != 2) {
            }
        });
    }
}

TEST(Scheduler, TimerFiresWhileItsProcessorComputes) {
    if (procs() == 1) GTEST_SKIP() << "needs an idle processor";
    run([] {
        for (int round = 0; round < 10; ++round) {
            std::atomic<bool> fired = false;
            after_func(500us, [&] { fired = true; });
            ASSERT_TRUE(spin_until([&] { return fired.load(); }));
        }
    });
}

// Each call arrives while the workers are somewhere else on their way to sleep.
TEST(Scheduler, WorkFromAThreadIsNeverMissed) {
    for (int i = 0; i < 2000; ++i) {
        ASSERT_EQ(run([i] { return i; }), i);
        const clock::time_point until = clock::now() + std::chrono::microseconds(i % 100);
        while (clock::now() < until) {
        }
    }
}

using flag = std::atomic<bool>;

/// While every processor is kept busy by `load`, each kind of bystander must get its turn.
void expect_no_starvation(const std::function<void(wait_group&, const flag& stop)>& load) {
    flag stop = false;
    std::atomic<int> served = 0;
    const chan<unit> from_goroutine;
    const chan<unit> from_thread;
    crew bystanders;
    for (const chan<unit>* gate : {&from_goroutine, &from_thread}) {
        bystanders.park([&, gate] {
            gate->recv();
            ++served;
        });
    }
    wait_group group;
    group.go([&] {
        group.go([&] { ++served; }); // older than the load
        from_goroutine.close();
        for (int i = 0; i < 2 * procs(); ++i) load(group, stop);
        yield();
        sleep_for(2ms);
        after(1ms).recv();
        ++served;
    });
    sleep_for(2ms);
    from_thread.close();
    group.go([&] { ++served; });
    EXPECT_TRUE(eventually([&] { return served == 5; })) << served << " of 5 were served";
    stop = true;
}

TEST(Scheduler, PairThatKeepWakingEachOtherStarveNobody) {
    expect_no_starvation([](wait_group& group, const flag& stop) {
        const chan<unit> ball;
        group.go([ball, &stop] {
            while (!stop) ball.send({});
            ball.close();
        });
        group.go([ball] {
            while (ball.recv()) {
            }
        });
    });
}

void start_successor(wait_group& group, const flag& stop) {
    if (!stop) group.go(start_successor, std::ref(group), std::cref(stop));
}

TEST(Scheduler, ChainOfNewGoroutinesStarvesNobody) {
    expect_no_starvation(start_successor);
}

TEST(Scheduler, GoroutineThatKeepsStartingOthersStarvesNobody) {
    expect_no_starvation([](wait_group& group, const flag& stop) {
        group.go([&stop] {
            while (!stop) run([] {});
        });
    });
}

TEST(Scheduler, YieldingGoroutinesStarveNobody) {
    expect_no_starvation([](wait_group& group, const flag& stop) {
        group.go([&stop] {
            while (!stop) yield();
        });
    });
}

TEST(Scheduler, OneGoroutineMayStartAMillionWithoutYielding) {
    std::vector<char> runs(1'000'000);
    run([&] {
        wait_group group;
        for (char& count : runs) group.go([&count] { ++count; });
    });
    EXPECT_EQ(std::ranges::count(runs, 1), std::ssize(runs));
}

long sum_tree(long first, long size) {
    if (size == 1) return first;
    const chan<long> sums;
    for (long i = 0; i < 10; ++i) {
        go([=] { sums.send(sum_tree(first + (i * size / 10), size / 10)); });
    }
    long sum = 0;
    for (int i = 0; i < 10; ++i) sum += sums.recv().value_or(0);
    return sum;
}

TEST_FROM_ALL(Scheduler, RunsEveryGoroutineOfATreeOnce) {
    EXPECT_EQ(sum_tree(0, 100'000), 4'999'950'000);
}

TEST(Scheduler, ShortLivedThreadsMayAllStartGoroutines) {
    std::atomic<int> runs = 0;
    wait_group group;
    for (int round = 0; round < 20; ++round) {
        std::array<std::jthread, 4> starters;
        for (std::jthread& starter : starters) {
            starter = std::jthread([&] {
                for (int i = 0; i < 300; ++i) group.go([&] { ++runs; });
            });
        }
    }
    group.wait();
    EXPECT_EQ(runs, 20 * 4 * 300);
}

} // namespace
} // namespace gort::test
