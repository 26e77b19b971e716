#include "stalls/support.hpp"

#include <unistd.h>

#include <mutex>

namespace gort::test {
namespace {

TEST(PinThread, KeepsOneThreadAndSharesItWithNobody) {
    constinit static thread_local int occupant = 0;
    const chan<int> traffic;
    wait_group group;
    for (int id = 1; id <= 6; ++id) {
        group.go([&, id] {
            const pin_thread pin;
            const int thread = thread_id();
            EXPECT_EQ(std::exchange(occupant, id), 0);
            for (int round = 0; round < 100; ++round) {
                {
                    const pin_thread nested;
                }
                traffic.send(id);
                round % 2 == 0 ? yield() : sleep_for(10us);
                if (round == 50) std::this_thread::sleep_for(15ms);
                ASSERT_EQ(thread_id(), thread);
            }
            EXPECT_EQ(std::exchange(occupant, 0), id);
        });
        group.go([&] {
            for (int round = 0; round < 100; ++round) {
                traffic.recv();
                run([] { EXPECT_EQ(occupant, 0); });
            }
        });
    }
}

TEST_FROM_ALL(PinThread, LetsARecursiveMutexBeHeldAcrossAPark) {
    std::recursive_mutex lock;
    int inside = 0;
    crew parties;
    for (int i = 0; i < 8; ++i) {
        parties.start([&] {
            const pin_thread pin;
            const std::lock_guard hold(lock);
            EXPECT_EQ(++inside, 1);
            sleep_for(500us);
            --inside;
        });
    }
}

TEST(PinThread, PinnedHogsArePreempted) {
    std::atomic<int> started = 0;
    wait_group group;
    for (int i = 0; i < procs() + 2; ++i) {
        group.go([&, count = procs() + 2] {
            const pin_thread pin;
            sleep_for(1ms);
            for (++started; started < count;) {
            }
        });
    }
    group.wait();
    EXPECT_EQ(started, procs() + 2);
}

TEST(PinThread, GoroutineThatEndsPinnedTakesItsThreadWithIt) {
    alignas(pin_thread) static std::array<std::byte, sizeof(pin_thread)> never_destroyed;
    for (int round = 0; round < 10; ++round) {
        const std::string task = "/proc/self/task/" + std::to_string(run([] {
                                     new (&never_destroyed) pin_thread;
                                     return thread_id();
                                 }));
        EXPECT_TRUE(eventually([&] { return ::access(task.c_str(), F_OK) != 0; }));
    }
}

TEST(PinThread, DestroyingItElsewhereIsFatal) {
    expect_ending({is_fatal, {"pin_thread", "outside the goroutine"}}, [] {
        run([] {
            auto pin = std::make_unique<pin_thread>();
            run([&] { pin.reset(); });
        });
    });
}

} // namespace
} // namespace gort::test
