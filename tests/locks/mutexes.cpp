// mutex and shared_mutex.
#include "locks/graves.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

namespace gort::test {
namespace {

constinit mutex constant_mutex;
constinit shared_mutex constant_shared_mutex;
static_assert(std::is_trivially_destructible_v<mutex>, "a static one is usable during exit");

template <class Lock>
void excludes_across_parks() {
    constexpr int members = 6;
    constexpr int rounds = 2000;
    Lock lock;
    int count = 0;
    crew all;
    for (int i = 0; i < members; ++i) {
        all.start([&] {
            for (int round = 0; round < rounds; ++round) {
                const lock_guard hold(lock);
                const int before = count;
                if (round % 200 == 0) sleep_for(10us);
                count = before + 1;
            }
        });
    }
    all.join();
    EXPECT_EQ(count, members * rounds);
}

TEST_FROM_ALL(Mutex, ExcludesAcrossParks) {
    excludes_across_parks<mutex>();
    excludes_across_parks<shared_mutex>();
}

TEST_FROM_ALL(Mutex, HasNoOwnerAndServesWaitersInOrder) {
    mutex lock;
    std::string order;
    lock.lock();
    EXPECT_FALSE(lock.try_lock());
    crew all;
    for (const char name : {'a', 'b', 'c'}) {
        all.park([&, name] {
            const std::lock_guard hold(lock);
            order += name;
        });
    }
    all.start([&] { lock.unlock(); });
    all.join();
    EXPECT_EQ(order, "abc");
}

TEST_FROM_ALL(Mutex, AHolderThatKeepsRelockingStarvesNobody) {
    mutex lock;
    bool served = false;
    lock.lock();
    crew waiter;
    waiter.park([&] {
        const std::lock_guard hold(lock);
        served = true;
    });
    while (!served) {
        lock.unlock();
        lock.lock();
        sleep_for(200us);
    }
    lock.unlock();
}

TEST_FROM_ALL(Mutex, FitsTheStandardWrappers) {
    {
        const std::scoped_lock both(constant_mutex, constant_shared_mutex);
    }
    const auto never_by_the_calendar = std::chrono::sys_days::max();
    const std::unique_lock first(constant_mutex, never_by_the_calendar);
    const std::shared_lock reading(constant_shared_mutex, std::chrono::hours::max());
    ASSERT_TRUE(first && reading);

    const clock::time_point start = clock::now();
    EXPECT_FALSE(std::unique_lock(constant_mutex, 1ms));
    EXPECT_FALSE(std::unique_lock(constant_shared_mutex, clock::now() + 1ms));
    EXPECT_GE(clock::now() - start, 2ms);

    const auto by_the_calendar = std::chrono::system_clock::now() + 1ms;
    EXPECT_FALSE(std::unique_lock(constant_mutex, by_the_calendar));
    EXPECT_GE(std::chrono::system_clock::now(), by_the_calendar);

    EXPECT_FALSE(std::unique_lock(constant_mutex, -1s));
    EXPECT_FALSE(std::unique_lock(constant_mutex, clock::time_point::min()));
    EXPECT_FALSE(std::unique_lock(constant_shared_mutex, std::try_to_lock));
    EXPECT_TRUE(std::shared_lock(constant_shared_mutex, std::try_to_lock));
    EXPECT_TRUE(std::shared_lock(constant_shared_mutex, clock::time_point::min()));
}

TEST_FROM_ALL(Mutex, MayBeDestroyedAsSoonAsItIsUnlocked) {
    const auto write_after_writer = [](auto& lock, const std::function<void()>& start_partner) {
        lock.lock();
        start_partner();
        lock.lock();
        lock.unlock();
    };
    const auto unlock = [](auto& lock) { lock.unlock(); };
    expect_destructible_at_once<mutex>(write_after_writer, unlock);
    expect_destructible_at_once<shared_mutex>(write_after_writer, unlock);
    expect_destructible_at_once<shared_mutex>(
        [](shared_mutex& lock, const std::function<void()>& start_partner) {
            lock.lock();
            start_partner();
            const std::shared_lock reading(lock);
        },
        unlock);
    expect_destructible_at_once<shared_mutex>(
        [](shared_mutex& lock, const std::function<void()>& start_partner) {
            lock.lock_shared();
            start_partner();
            const std::lock_guard writing(lock);
        },
        [](shared_mutex& lock) { lock.unlock_shared(); });
}

/// Enough overlapping reads to give the lock a count for each core. They stay inside.
constexpr int many_readers = 1000;
void crowd(shared_mutex& lock) {
    for (int i = 0; i < many_readers; ++i) lock.lock_shared();
}

TEST_FROM_ALL(SharedMutex, ReadersAndWritersTakeTurns) {
    shared_mutex lock;
    std::atomic<int> readers_inside = 0;
    std::atomic<int> writes = 0;
    const auto write = [&] {
        const std::lock_guard writing(lock);
        EXPECT_EQ(readers_inside, 0);
        ++writes;
    };
    const chan<unit> leave;
    lock.lock_shared();
    crew all;
    all.park(write);
    EXPECT_FALSE(lock.try_lock_shared());
    all.park(write);
    for (int i = 0; i < 3; ++i) {
        all.park([&] {
            const std::shared_lock reading(lock);
            ++readers_inside;
            leave.recv();
            --readers_inside;
        });
    }
    EXPECT_EQ(readers_inside, 0);

    lock.unlock_shared();
    EXPECT_TRUE(eventually([&] { return readers_inside == 3; }));
    all.settle();
    EXPECT_EQ(writes, 1);
    leave.close();
    all.join();
    EXPECT_EQ(writes, 2);
}

TEST_FROM_ALL(SharedMutex, AWriterWaitsForEveryReaderWhereverItLeaves) {
    shared_mutex lock;
    crowd(lock);
    lock.assert_held_shared();
    crew all;
    for (int i = 0; i < 3; ++i) {
        all.start([&] {
            for (int j = 0; j < many_readers / 3; ++j) lock.unlock_shared();
        });
    }
    all.join();
    EXPECT_FALSE(lock.try_lock());
    all.park([&] { const std::lock_guard writing(lock); });
    lock.unlock_shared();
}

TEST_FROM_ALL(SharedMutex, NoReaderSeesAWriteHalfDone) {
    constexpr int members = 6;
    constexpr int rounds = 10'000;
    constexpr int rounds_per_write = 100;
    shared_mutex lock;
    crowd(lock);
    for (int i = 0; i < many_readers; ++i) lock.unlock_shared();
    int first = 0;
    int second = 0;
    std::atomic<int> torn = 0;
    crew all;
    for (int i = 0; i < members; ++i) {
        all.start([&] {
            for (int round = 1; round <= rounds; ++round) {
                if (round % rounds_per_write == 0) {
                    const lock_guard writing(lock);
                    ++first;
                    if (round % 2000 == 0) sleep_for(1us);
                    ++second;
                } else {
                    const shared_lock_guard reading(lock);
                    const int seen = first;
                    if (round % 1001 == 0) sleep_for(1us);
                    if (seen != second) ++torn;
                }
            }
        });
    }
    all.join();
    EXPECT_EQ(torn, 0);
    EXPECT_EQ(second, members * rounds / rounds_per_write);
}

template <class Lock>
void expect_report(const char* text, void (*misuse)(Lock&)) {
    expect_ending({is_fatal, {text}}, [misuse] {
        Lock lock;
        run([&] { misuse(lock); });
    });
}

// A processor that reads alone for long counts its readers in a way of its own.
TEST(SharedMutex, AWriterWaitsForReadersOfAProcessorThatHadTheLockToItself) {
    shared_mutex lock;
    for (int round = 0; round < 40; ++round) {
        run([&] {
            for (int i = 0; i < 20'000; ++i) const std::shared_lock reading(lock);
            lock.lock_shared();
            lock.lock_shared();
            EXPECT_FALSE(round % 2 == 0 && lock.try_lock());
        });
        lock.unlock_shared();
        ASSERT_FALSE(lock.try_lock());
        run([&] { lock.unlock_shared(); });
        ASSERT_TRUE(lock.try_lock());
        EXPECT_FALSE(run([&] { return lock.try_lock_shared(); }));
        lock.unlock();
    }
}

TEST(SharedMutex, ALoneReaderSeesNoRareWriteHalfDone) {
    shared_mutex lock;
    std::array<std::atomic<int>, 2> halves{};
    std::atomic<int> reads{0};
    constexpr int writes = 200;
    std::thread writer([&] {
        for (int i = 1; i <= writes; ++i) {
            for (const int before = reads; reads - before < 20'000;) std::this_thread::yield();
            const std::lock_guard writing(lock);
            halves[0] = i;
            std::this_thread::yield();
            halves[1] = i;
        }
    });
    const int torn = run([&] {
        int count = 0;
        for (int last = 0; last != writes; reads.store(reads + 1, std::memory_order_relaxed)) {
            const std::shared_lock reading(lock);
            last = halves[1];
            count += halves[0] != last ? 1 : 0;
        }
        return count;
    });
    writer.join();
    EXPECT_EQ(torn, 0);
}

TEST(Mutex, MisuseIsReportedByName) {
    expect_report<mutex>("unlock of a mutex that is not locked", [](auto& lock) { lock.unlock(); });
    expect_report<mutex>("assert_held on a mutex", [](auto& lock) { lock.assert_held(); });
    expect_report<mutex>("condition_variable without holding the lock", [](auto& lock) {
        std::unique_lock hold(lock, std::defer_lock);
        condition_variable().wait(hold);
    });
}

TEST(SharedMutex, MisuseIsReportedByName) {
    const auto expect = expect_report<shared_mutex>;
    const char* const not_writing = "unlock of a shared_mutex that is not locked for writing";
    const char* const not_reading = "unlock_shared of a shared_mutex that is not locked";
    expect(not_writing, [](auto& lock) { lock.unlock(); });
    expect(not_writing, [](auto& lock) {
        lock.lock_shared();
        lock.unlock();
    });
    expect(not_reading, [](auto& lock) { lock.unlock_shared(); });
    expect(not_reading, [](auto& lock) {
        crowd(lock);
        for (int i = 0; i <= many_readers; ++i) lock.unlock_shared();
    });
    expect("unlock_shared of a shared_mutex that is locked for writing", [](auto& lock) {
        lock.lock();
        lock.unlock_shared();
    });
    expect("assert_held on a shared_mutex", [](auto& lock) { lock.assert_held(); });
    expect("assert_held_shared on a shared_mutex", [](auto& lock) { lock.assert_held_shared(); });
}

} // namespace
} // namespace gort::test
