// The caps on cores and threads. Load on the machine can only lower what these measure.
#include "stalls/support.hpp"

#include <sched.h>

#include <csignal>
#include <future>
#include <mutex>

namespace gort::test {
namespace {

/// Main, the monitor and the janitor.
constexpr std::size_t other_threads = 3;

TEST(Limits, FiftyEndlessLoopsShareOneCore) {
    in_fresh_process([] {
        set_environment("GORT_PROCS", "1");
        const hogs busy(50);
        EXPECT_LE(cores_used_over(1s), 1.1);
        EXPECT_TRUE(busy.all_advance());
    });
}

TEST(Limits, AnnouncingComputationDoesNotLiftTheCap) {
    in_fresh_process([] {
        set_environment("GORT_PROCS", "1");
        wait_group group;
        for (int i = 0; i < 4; ++i) group.go([] { blocking([] { compute_for(250ms); }); });
        EXPECT_LE(cores_used_over(800ms), 1.1);
    });
}

TEST(Limits, BatchOfLongJobsRunsOnFewThreads) {
    in_fresh_process([] {
        std::atomic<int> finished = 0;
        wait_group group;
        for (int i = 0; i < 150; ++i) {
            group.go([&] {
                compute_for(30ms);
                ++finished;
            });
        }
        std::size_t most = 0;
        for (; finished < 150; sleep_for(10ms)) most = std::max(most, thread_count());
        EXPECT_LT(most, 100U);
    });
}

TEST(Limits, DescheduledThreadsAreNotTakenForBlocked) {
    in_fresh_process([] {
        cpu_set_t one_core{};
        CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &one_core);
        ASSERT_EQ(::sched_setaffinity(0, sizeof one_core, &one_core), 0);
        std::vector<std::jthread> rivals(6);
        for (auto& rival : rivals) {
            rival = std::jthread([](const std::stop_token& stop) {
                while (!stop.stop_requested()) {
                }
            });
        }
        wait_group group;
        for (int i = 0; i < 600; ++i) group.go([] { compute_for(300us); });
        group.wait();
        // A page fault can put a worker to sleep, so a few retakes are right.
        EXPECT_LE(thread_count(), other_threads + rivals.size() + 6);
    });
}

TEST(Limits, ThreadsEndAfterABurst) {
    in_fresh_process([] {
        std::promise<void> release;
        const auto released = release.get_future().share();
        wait_group group;
        for (int i = 0; i < 100; ++i) group.go([released] { released.wait(); });
        EXPECT_TRUE(eventually([] { return thread_count() >= 100 + other_threads; }));
        release.set_value();
        group.wait();
        EXPECT_TRUE(eventually([] { return thread_count() <= other_threads + 2; }));
    });
}

TEST(Limits, AtTheThreadLimitWorkWaitsAndGortSaysWhyOnce) {
    in_fresh_process([] {
        set_environment("GORT_MAX_THREADS", "5");
        testing::internal::CaptureStderr();
        std::promise<void> release;
        const auto released = release.get_future().share();
        std::atomic<int> started = 0;
        wait_group group;
        for (int i = 0; i < 20; ++i) {
            group.go([&, released] {
                ++started;
                released.wait();
            });
        }
        EXPECT_TRUE(eventually([&] { return started == 5; }));
        sleep_for(100ms);
        EXPECT_EQ(started, 5);
        EXPECT_EQ(set_max_threads(8), 5);
        EXPECT_TRUE(eventually([&] { return started == 8; }));
        sleep_for(100ms);
        release.set_value();
        group.wait();
        EXPECT_EQ(started, 20);
        const std::string said = testing::internal::GetCapturedStderr();
        EXPECT_TRUE(mentions(said, {"limit of 5 threads", "GORT_MAX_THREADS"}));
        EXPECT_EQ(std::ranges::count(said, '\n'), 1);
    });
}

TEST(Limits, PinnedGoroutinesAtTheLimitStillWake) {
    in_fresh_process([] {
        set_max_threads(4);
        std::atomic<int> finished = 0;
        wait_group group;
        for (int i = 0; i < 8; ++i) {
            group.go([&] {
                const pin_thread pin;
                sleep_for(20ms);
                ++finished;
            });
        }
        EXPECT_TRUE(eventually([&] { return finished == 8; }));
    });
}

TEST(Limits, ABusyStdMutexDoesNotGetAThreadForEveryContender) {
    in_fresh_process([] {
        std::mutex lock;
        wait_group group;
        for (int i = 0; i < 1000; ++i) {
            group.go([&] {
                const std::lock_guard hold(lock);
                sleep_for(200us);
            });
        }
        group.wait();
        EXPECT_LT(thread_count(), 500U);
    });
}

TEST(Limits, ThoseThatWaitLongForAStdMutexDoGetOneEach) {
    in_fresh_process([] {
        std::mutex lock;
        std::atomic<int> arrived = 0;
        wait_group group;
        const std::lock_guard held(lock);
        for (int i = 0; i < 300; ++i) {
            group.go([&] {
                ++arrived;
                const std::lock_guard hold(lock);
            });
        }
        EXPECT_TRUE(eventually([&] { return arrived == 300; }));
    });
}

TEST(Limits, ShortAnnouncedCallsNeitherLiftTheCapNorStarveASleeper) {
    in_fresh_process([] {
        set_environment("GORT_PROCS", "1");
        std::atomic<bool> stop = false;
        wait_group group;
        for (int i = 0; i < 8; ++i) {
            group.go([&] {
                for (; !stop; compute_for(200us)) blocking(thread_id);
            });
        }
        EXPECT_LE(cores_used_over(500ms), 1.3); // the monitor is busier than usual
        for (int i = 0; i < 20; ++i) run([] { sleep_for(1ms); });
        stop = true;
    });
}

TEST(Limits, ImpossibleThreadLimitsAreRefused) {
    in_fresh_process([] {
        set_environment("GORT_MAX_THREADS", "many");
        EXPECT_TRUE(mentions(message_of<std::invalid_argument>([] { run([] {}); }),
                             {"GORT_MAX_THREADS", "many"}));
        EXPECT_EQ(std::signal(SIGURG, SIG_DFL), SIG_DFL); // the start was undone
        set_environment("GORT_MAX_THREADS", "");
        EXPECT_THROW(set_max_threads(0), std::invalid_argument);
        EXPECT_EQ(set_max_threads(7), default_max_threads);
    });
}

TEST(Limits, BlockedGoroutinesCostNoProcessorTime) {
    in_fresh_process([] {
        std::promise<void> release;
        wait_group group;
        group.go([&] { release.get_future().wait(); });
        EXPECT_TRUE(eventually([] { return cores_used_over(200ms) < 0.0025; }));
        release.set_value();
    });
}

} // namespace
} // namespace gort::test
