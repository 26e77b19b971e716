#include "support/support.hpp"

#include <cstring>

namespace gort::test {
namespace {

TEST_FROM_ALL(WaitGroup, ReleasesEveryWaiterAtZeroAndCanBeReused) {
    wait_group group;
    group.wait();
    for (int round = 0; round < 2; ++round) {
        std::atomic<int> released = 0;
        group.add(2);
        crew waiters;
        for (int i = 0; i < 3; ++i) {
            waiters.park([&] {
                group.wait();
                ++released;
            });
        }
        group.done();
        waiters.settle();
        EXPECT_EQ(released, 0);
        group.done();
        waiters.join();
        EXPECT_EQ(released, 3);
    }
}

TEST_FROM_ALL(WaitGroup, RefusesToGoNegativeAndKeepsItsCount) {
    wait_group group;
    EXPECT_TRUE(mentions(message_of<std::logic_error>([&] { group.done(); }), {"wait_group"}));
    group.add(1);
    crew waiter;
    waiter.park([&] { group.wait(); });
    EXPECT_THROW(group.add(-2), std::logic_error);
    EXPECT_NO_THROW(group.done());
}

TEST_FROM_ALL(WaitGroup, DestructorWaitsUntilCapturesAreDestroyed) {
    std::atomic<int> destroyed = 0;
    const auto slowly = [&](void*) {
        sleep_for(1ms);
        ++destroyed;
    };
    {
        wait_group group;
        for (int i = 0; i < 10; ++i)
            group.go([capture = std::shared_ptr<void>(nullptr, slowly)] {});
    }
    EXPECT_EQ(destroyed, 10);
}

TEST_FROM_ALL(WaitGroup, CountsGoroutinesThatItsGoroutinesStart) {
    std::atomic<int> leaves = 0;
    wait_group group;
    for (int i = 0; i < 30; ++i) {
        group.go([&] {
            for (int j = 0; j < 30; ++j) group.go([&] { ++leaves; });
        });
    }
    group.wait();
    EXPECT_EQ(leaves, 900);
}

TEST_FROM_ALL(WaitGroup, MayBeDestroyedAsSoonAsTheWaitReturns) {
    constexpr unsigned char poison = 0xA5;
    struct alignas(wait_group) storage {
        std::array<unsigned char, sizeof(wait_group)> bytes;
    };
    std::vector<storage> graves(1000);
    const chan<wait_group*> groups(1);
    crew waker;
    waker.start([&] {
        for (wait_group* group : groups) group->done();
    });
    for (storage& grave : graves) {
        auto* group = ::new (&grave) wait_group;
        group->add(1);
        groups.send(group);
        group->wait();
        std::destroy_at(group);
        std::memset(&grave, poison, sizeof grave);
    }
    groups.close();
    waker.join();
    for (const storage& grave : graves) {
        ASSERT_EQ(std::ranges::count(grave.bytes, poison), std::ssize(grave.bytes));
    }
}

} // namespace
} // namespace gort::test
