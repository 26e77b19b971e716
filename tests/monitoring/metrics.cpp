#include "monitoring/work.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

#include <unistd.h>

#include <csignal>
#include <cstring>

namespace gort::test {
namespace {

bool comes_to_have(std::string_view state, std::size_t count) {
    return eventually([&] { return read_metrics().goroutines(state) == count; });
}

/// Returns after so many round trips, each of which wakes two goroutines.
void chatter(int trips) {
    const chan<int> ping;
    const chan<int> pong;
    wait_group partner;
    partner.go([&] {
        for (const int value : ping) pong.send(value);
    });
    for (int trip = 0; trip < trips; ++trip) {
        ping.send(trip);
        static_cast<void>(pong.recv());
    }
    ping.close();
}

TEST(Metrics, StartNothing) {
    in_fresh_process([] {
        const metrics_snapshot now = read_metrics();
        EXPECT_EQ(now.goroutines(), 0U);
        EXPECT_EQ(now.goroutines("network"), 0U);
        EXPECT_EQ(now.procs, 2);
        EXPECT_EQ(now.threads, 0);
        EXPECT_THROW(static_cast<void>(now.goroutines("dozing")), std::invalid_argument);
        struct sigaction present{};
        ::sigaction(SIGURG, nullptr, &present);
        EXPECT_EQ(present.sa_handler, SIG_DFL);
    });
}

TEST(Metrics, CountGoroutinesByState) {
    const metrics_snapshot before = read_metrics();
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const chan<int> values;
    mutex lock;
    lock.lock();
    {
        wait_group all;
        for (int i = 0; i < 3; ++i) all.go([&] { static_cast<void>(values.recv()); });
        for (int i = 0; i < 2; ++i) all.go([&] { const lock_guard hold(lock); });
        all.go([&] {
            char byte = 0;
            EXPECT_EQ(read(ends[0], &byte, 1), 0);
        });
        EXPECT_TRUE(comes_to_have("chan_recv", 3) && comes_to_have("mutex", 2) &&
                    comes_to_have("blocked", 1));
        const metrics_snapshot now = run(&read_metrics);
        EXPECT_EQ(now.goroutines(), 7U);
        EXPECT_EQ(now.goroutines_started - before.goroutines_started, 7U);
        EXPECT_GT(now.handovers, before.handovers);
        EXPECT_GE(now.threads, 2);
        values.close();
        lock.unlock();
        close(ends[1]);
    }
    close(ends[0]);
}

TEST(Metrics, ShowQueuesInASimulation) {
    simulate([] {
        wait_group all;
        all.go([] { sleep_for(1h); });
        sleep_for(1s);
        const metrics_snapshot now = read_metrics();
        EXPECT_EQ(now.goroutines("sleep"), 1U);
        EXPECT_EQ(now.goroutines("running"), 1U);
        EXPECT_EQ(now.goroutines_started, 2U);
        EXPECT_EQ(now.queue_lengths, std::vector<std::size_t>{0});
    });
}

TEST(Metrics, CountHogsAndWhatQueuesBehindThem) {
    in_fresh_process([] {
        set_procs(1);
        std::atomic<bool> done{false};
        wait_group all;
        for (int i = 0; i < 3; ++i) {
            all.go([&] {
                while (!done) {
                }
            });
        }
        EXPECT_TRUE(comes_to_have("suspended", 2));
        EXPECT_TRUE(eventually([] { return read_metrics().preemptions >= 6; }));
        // Each waits for the slices of the two others.
        EXPECT_GE(read_metrics().scheduling_delay.count_above(10ms), 2U);
        done = true;
    });
}

TEST(Metrics, CountQueuedGoroutinesAndSteals) {
    in_fresh_process([] {
        set_max_threads(1); // so nothing can run them meanwhile
        run([] {
            wait_group all;
            for (int i = 0; i < 3000; ++i) all.go([] {});
            const metrics_snapshot now = read_metrics();
            ASSERT_EQ(now.queue_lengths.size(), 2U);
            EXPECT_EQ(now.queue_lengths[0] + now.queue_lengths[1] + now.global_queue_length, 3000U);
            EXPECT_EQ(now.goroutines("runnable"), 3000U);
            EXPECT_EQ(now.steals, 0U);
        });
        set_max_threads(10);
        EXPECT_TRUE(eventually([] {
            return run([] {
                wait_group all;
                all.go([] {});
                planted::compute(2ms);
                return read_metrics().steals != 0;
            });
        }));
    });
}

TEST(Metrics, MeasureStackMemory) {
    in_fresh_process([] {
        constexpr std::size_t count = 200;
        constexpr std::size_t touched = 64 << 10;
        const chan<unit> release;
        wait_group all;
        for (std::size_t i = 0; i < count; ++i) {
            all.go([&] {
                std::array<char, touched> room;
                explicit_bzero(room.data(), room.size());
                static_cast<void>(release.recv());
            });
        }
        EXPECT_TRUE(comes_to_have("chan_recv", count));
        const metrics_snapshot now = read_metrics();
        EXPECT_GE(now.stack_reserved_bytes, count * default_stack_size);
        EXPECT_GE(now.stack_resident_bytes, count * touched);
        EXPECT_LE(now.stack_resident_bytes, count * touched * 5 / 2);
        release.close();
    });
}

TEST(Metrics, TimeEveryDelayWhileThereAreFew) {
    const std::uint64_t before = read_metrics().scheduling_delay.count();
    run([] {
        const pin_thread pin;
        for (int i = 0; i < 50; ++i) sleep_for(2ms);
    });
    // The first few may still be sampled at the rate of an earlier test.
    EXPECT_NEAR(static_cast<double>(read_metrics().scheduling_delay.count() - before), 51, 25);
}

// In each round, one goroutine wakes a burst of others and keeps them waiting. A sampler that went
// by time would find at most one of them, among the quick wake-ups on either side.
TEST(Metrics, GiveLongDelaysTheirShare) {
    in_fresh_process([] {
        constexpr int rounds = 20;
        constexpr int burst = 20'000;
        constexpr int trips = 30'000;
        set_procs(1);
        const auto [all, slow] = run([] {
            double waited_long = 0;
            for (int round = 0; round < rounds; ++round) {
                chatter(trips);
                wait_group started;
                for (int i = 0; i < burst; ++i) {
                    started.go([&, since = clock::now()] {
                        if (clock::now() - since > 1ms) ++waited_long;
                    });
                }
                planted::compute(1ms);
            }
            return std::pair(rounds * (burst + (2.0 * trips)), waited_long);
        });
        const delay_histogram delays = read_metrics().scheduling_delay;
        EXPECT_NEAR(static_cast<double>(delays.count()), all, all * 0.3);
        EXPECT_NEAR(static_cast<double>(delays.count_above(1ms)), slow, slow * 0.4);
    });
}

// One long delay among very many short ones is unlikely to be in the sample.
TEST(Metrics, MissNoStalledQueue) {
    in_fresh_process([] {
        set_procs(1);
        set_max_threads(1);
        run([] {
            chatter(100'000);
            wait_group victim;
            victim.go([] {});
            std::this_thread::sleep_for(300ms);
        });
        EXPECT_TRUE(eventually([] { return read_metrics().queue_stalls.count_above(50ms) >= 1; }));
    });
}

TEST(DelayHistogram, CountsWholeBucketsAboveALimit) {
    delay_histogram delays;
    delays.counts.fill(1);
    EXPECT_EQ(delays.count(), 23U);
    EXPECT_EQ(delays.count_above(1us), 22U);
    EXPECT_EQ(delays.count_above(2us), 21U);
    EXPECT_EQ(delays.count_above(10s), 1U);
    EXPECT_EQ(delays.count_above(11s), 0U);
}

} // namespace
} // namespace gort::test
