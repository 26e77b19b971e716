// Goroutines that block their threads.
#include "stalls/support.hpp"

#include <unistd.h>

#include <future>
#include <mutex>

namespace gort::test {
namespace {

/// More goroutines than processors call `block`. Only a goroutine that first sleeps releases them.
void expect_progress_beside(const std::function<void()>& block,
                            const std::function<void(int count)>& release) {
    const int count = (2 * procs()) + 1;
    std::atomic<int> arrived = 0;
    wait_group group;
    for (int i = 0; i < count; ++i) {
        group.go([&] {
            ++arrived;
            block();
        });
    }
    EXPECT_TRUE(eventually([&] { return arrived == count; }));
    run([&] {
        sleep_for(1ms);
        release(count);
    });
}

TEST(Blocking, UnannouncedReadStallsNobody) {
    std::array<int, 2> ends{};
    ASSERT_EQ(::pipe(ends.data()), 0);
    expect_progress_beside(
        [&] {
            char byte = 0;
            EXPECT_EQ(::read(ends[0], &byte, 1), 1);
        },
        [&](int count) {
            const std::string bytes(static_cast<std::size_t>(count), 'x');
            EXPECT_EQ(::write(ends[1], bytes.data(), bytes.size()), count);
        });
    for (const int end : ends) ::close(end);
}

TEST(Blocking, NorDoesAFuture) {
    std::promise<int> promise;
    const std::shared_future<int> future = promise.get_future().share();
    expect_progress_beside([&] { EXPECT_EQ(future.get(), 7); }, [&](int) { promise.set_value(7); });
}

TEST(Blocking, GoroutinesThatSleepHoldingAStdMutexAllFinish) {
    std::mutex lock;
    int inside = 0;
    int finished = 0;
    wait_group group;
    for (int i = 0; i < 30; ++i) {
        group.go([&] {
            const std::lock_guard hold(lock);
            EXPECT_EQ(++inside, 1);
            sleep_for(200us);
            --inside;
            ++finished;
        });
    }
    group.wait();
    EXPECT_EQ(finished, 30);
}

TEST(Blocking, SoDoThoseThatWaitForASleepingStaticInitialiser) {
    std::atomic<int> sum = 0;
    wait_group group;
    for (int i = 0; i < 30; ++i) {
        group.go([&] {
            static const int value = (sleep_for(20ms), 3);
            sum += value;
        });
    }
    group.wait();
    EXPECT_EQ(sum, 90);
}

TEST(Blocking, TimerOfABlockedProcessorFires) {
    run([] {
        std::promise<void> fired;
        after_func(2ms, [&] { fired.set_value(); });
        EXPECT_EQ(fired.get_future().wait_for(hang_limit), std::future_status::ready);
    });
}

TEST(Blocking, GoroutineThatLostItsProcessorCanMakeEveryKindOfCall) {
    const hogs busy(procs() + 1);
    run([] {
        const chan<std::string> texts(1);
        const std::vector<std::function<void()>> calls{
            [] { yield(); },
            [] { sleep_for(1us); },
            [&] { EXPECT_TRUE(texts.try_send("a")); },
            [&] { EXPECT_EQ(texts.recv(), "a"); },
            [&] { go([texts] { texts.send("b"); }); },
            [&] { EXPECT_EQ(select(on_recv(texts), on_timeout(1h)), 0U); },
            [&] { texts.close(); },
            [] {}};
        for (const auto& call : calls) {
            std::this_thread::sleep_for(15ms);
            call();
        }
    });
}

TEST_FROM_ALL(Blocking, AnnouncedCallIsJustACall) {
    const int thread = thread_id();
    int target = 0;
    EXPECT_EQ(&blocking([&]() -> int& { return target; }), &target);
    EXPECT_EQ(*blocking([] { return blocking([] { return std::make_unique<int>(4); }); }), 4);
    EXPECT_THROW(blocking([] { throw std::range_error(""); }), std::range_error);
    EXPECT_EQ(blocking([] { return ::close(-1); }), -1);
    EXPECT_EQ(errno, EBADF);
    EXPECT_EQ(thread_id(), thread);
    EXPECT_EQ(blocking([] { return run([] { return 5; }); }), 5);
}

TEST(Blocking, AnnouncedCallsRunTogether) {
    std::promise<void> promise;
    const auto future = promise.get_future().share();
    expect_progress_beside([&] { blocking([&] { future.wait(); }); },
                           [&](int) { promise.set_value(); });
}

} // namespace
} // namespace gort::test
