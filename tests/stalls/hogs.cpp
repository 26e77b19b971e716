// Goroutines that compute without end, or for long.
#include "base/system.hpp"
#include "stalls/support.hpp"

#include <poll.h>

#include <mutex>

namespace gort::test {
namespace {

TEST(Hogs, KeepNoSleeperOrNewGoroutineFromRunning) {
    const hogs busy((2 * procs()) + 1);
    EXPECT_TRUE(busy.all_advance());
    for (int i = 0; i < 5; ++i) run([] { sleep_for(1ms); });
    EXPECT_TRUE(busy.all_advance());
}

TEST(Hogs, AreNotStarvedByGoroutinesThatNeverRunDry) {
    const hogs busy(procs() + 1);
    std::atomic<bool> stop = false;
    wait_group yielders;
    for (int i = 0; i < 2 * procs(); ++i) {
        yielders.go([&] {
            while (!stop) yield();
        });
    }
    for (int round = 0; round < 3; ++round) EXPECT_TRUE(busy.all_advance());
    stop = true;
}

TEST(Hogs, ThatPollAChannelArePreemptedOnTheirOwnThreads) {
    const chan<int> never;
    std::atomic<int> started = 0;
    const int count = procs() + 2;
    wait_group group;
    for (int i = 0; i < count; ++i) {
        group.go([&] {
            const int thread = thread_id();
            ++started;
            while (started < count) EXPECT_FALSE(never.try_recv());
            EXPECT_EQ(thread_id(), thread);
        });
    }
}

TEST(Hogs, ThatYieldTheirThreadsStarveNobody) {
    std::atomic<int> started = 0;
    wait_group group;
    for (int i = 0, count = procs() + 2; i < count; ++i) {
        group.go([&started, count] {
            for (++started; started < count;) std::this_thread::yield();
        });
    }
    EXPECT_TRUE(eventually([&] { return started == procs() + 2; }));
}

TEST(Hogs, ThatSendToThemselvesStarveNobody) {
    std::atomic<int> started = 0;
    const int count = procs() + 2;
    wait_group group;
    for (int i = 0; i < count; ++i) {
        group.go([&] {
            const chan<int> own(1);
            for (++started; started < count;) {
                own.send(1);
                ASSERT_EQ(own.recv(), 1);
            }
        });
    }
}

TEST(Hogs, KeepErrnoAndSeeNoInterruptedCall) {
    std::atomic<int> faults = 0;
    wait_group group;
    for (int i = 0; i < procs() + 3; ++i) {
        group.go([&, i] {
            for (int round = 0; round < 30; ++round) {
                errno = i;
                compute_for(1ms);
                if (errno != i || ::poll(nullptr, 0, round % 8 == 7 ? 1 : 0) != 0) ++faults;
            }
        });
    }
    group.wait();
    EXPECT_EQ(faults, 0);
}

TEST(Hogs, NeverSeeTheirAffinityChange) {
    const int usual = detail::usable_cores();
    wait_group group;
    for (int i = 0; i < procs() + 3; ++i) {
        group.go([usual] {
            for (int round = 0; round < 400; ++round) {
                compute_for(100us);
                ASSERT_EQ(detail::usable_cores(), usual);
            }
        });
    }
}

TEST(Hogs, ThatHoldASpinLockOrAMutexGetToReleaseIt) {
    std::mutex lock;
    std::atomic_flag spin;
    int finished = 0;
    wait_group group;
    for (int i = 0; i < 6; ++i) {
        group.go([&, i] {
            std::unique_lock hold(lock, std::defer_lock);
            if (i % 2 == 0) hold.lock();
            while (spin.test_and_set()) {
            }
            compute_for(20ms);
            ++finished;
            spin.clear();
        });
    }
    group.wait();
    EXPECT_EQ(finished, 6);
}

} // namespace
} // namespace gort::test
