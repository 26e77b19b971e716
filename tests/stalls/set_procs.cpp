#include "stalls/support.hpp"

#include <sched.h>

#include <filesystem>
#include <latch>

namespace gort::test {
namespace {

class SetProcs : public testing::Test {
    void TearDown() override {
        if (earlier_ != 0) set_procs(earlier_);
    }

protected:
    void start_with(int count) { earlier_ = set_procs(count); }

private:
    int earlier_ = 0;
};

TEST_F(SetProcs, ReturnsTheEarlierCountAndRefusesImpossibleOnes) {
    start_with(3);
    EXPECT_EQ(run([] { return set_procs(max_procs); }), 3);
    for (const int count : {0, -1, max_procs + 1}) {
        EXPECT_TRUE(mentions(message_of<std::invalid_argument>([count] { set_procs(count); }),
                             {"set_procs", std::to_string(count)}));
    }
    EXPECT_EQ(run(procs), max_procs);
}

TEST_F(SetProcs, LoweringItCapsHogsThatAreRunning) {
    start_with(4);
    const hogs busy(4);
    EXPECT_TRUE(busy.all_advance());
    set_procs(1);
    for (int round = 0; round < 5; ++round) EXPECT_TRUE(busy.all_advance());
    EXPECT_TRUE(eventually([] { return cores_used_over(300ms) <= 1.1; }));
    EXPECT_TRUE(busy.all_advance());
}

TEST_F(SetProcs, TimersOfRemovedProcessorsFireThoughTheRestNeverIdle) {
    start_with(8);
    std::atomic<int> woken = 0;
    wait_group group;
    for (int i = 0; i < 64; ++i) {
        group.go([&] {
            compute_for(200us);
            sleep_for(50ms);
            ++woken;
        });
    }
    sleep_for(25ms);
    set_procs(1);
    run([&] {
        while (woken < 64) yield();
    });
}

TEST_F(SetProcs, ChangingItUnderTrafficLosesNothing) {
    start_with(2);
    const chan<int> values(3);
    wait_group senders;
    for (int i = 0; i < 16; ++i) {
        senders.go([values] {
            for (int value = 1; value <= 1000; ++value) {
                values.send(value);
                if (value % 50 == 0) set_procs(1 + (value / 50 * 5 % 7));
                if (value % 200 == 0) sleep_for(100us);
            }
        });
    }
    run([&] {
        int sum = 0;
        for (int i = 0; i < 16'000; ++i) sum += values.recv().value_or(0);
        EXPECT_EQ(sum, 16 * 500'500);
    });
}

TEST(FewerProcs, EndThreadsThatWereAsleepAlready) {
    in_fresh_process([] {
        const std::size_t before = thread_count();
        set_procs(32);
        std::latch each_has_a_thread(6);
        wait_group group;
        for (int i = 0; i < 6; ++i) group.go([&] { each_has_a_thread.arrive_and_wait(); });
        group.wait();
        sleep_for(100ms);
        set_procs(1);
        // A worker, the monitor and the janitor.
        EXPECT_TRUE(eventually([&] { return thread_count() <= before + 3; }));
    });
}

void set_affinity_of_all_threads(const cpu_set_t& cores) {
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
        ::sched_setaffinity(std::stoi(task.path().filename()), sizeof cores, &cores);
    }
}

TEST(DefaultProcs, FollowsAffinityUntilItIsSet) {
    cpu_set_t all{};
    ASSERT_EQ(::sched_getaffinity(0, sizeof all, &all), 0);
    if (CPU_COUNT(&all) == 1) GTEST_SKIP() << "needs two cores";
    in_fresh_process([&] {
        ::unsetenv("GORT_PROCS");
        const int usual = run(procs);
        cpu_set_t one{};
        CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &one);
        set_affinity_of_all_threads(one);
        EXPECT_TRUE(eventually([] { return procs() == 1; }));
        set_procs(5);
        set_affinity_of_all_threads(all);
        EXPECT_FALSE(eventually([] { return procs() != 5; }, 1200ms));
        set_default_procs();
        EXPECT_EQ(procs(), usual);
    });
}

} // namespace
} // namespace gort::test
