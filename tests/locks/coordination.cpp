// condition_variable, once, semaphore and singleflight.
#include "locks/graves.hpp"
#include "support/support.hpp"

namespace gort::test {
namespace {

constinit condition_variable constant_condition;
[[maybe_unused]] constinit once constant_once;
constinit semaphore constant_semaphore(2);

TEST_FROM_ALL(ConditionVariable, NotifiesOldestFirstAndRemembersNothing) {
    mutex lock;
    std::string woken;
    const auto woken_are = [&](std::string_view names) {
        return eventually([&] {
            const lock_guard hold(lock);
            return woken == names;
        });
    };
    constant_condition.notify_one();
    constant_condition.notify_all();
    crew all;
    for (const char name : {'a', 'b', 'c', 'c'}) {
        all.park([&, name] {
            std::unique_lock hold(lock);
            constant_condition.wait(hold);
            woken += name;
        });
    }
    constant_condition.notify_one();
    EXPECT_TRUE(woken_are("a"));
    constant_condition.notify_one();
    all.settle();
    EXPECT_TRUE(woken_are("ab"));
    constant_condition.notify_all();
    EXPECT_TRUE(woken_are("abcc"));
}

TEST_FROM_ALL(ConditionVariable, CatchesANotificationDuringAnUnlockThatParks) {
    struct slow_lock {
        std::unique_ptr<condition_variable> changed = std::make_unique<condition_variable>();
        void lock() {}
        void unlock() {
            sleep_for(100us);
            changed->notify_one();
            changed.reset();
        }
    } lock;
    lock.changed->wait(lock);
}

TEST_FROM_ALL(ConditionVariable, PassesEveryItemThroughABoundedQueue) {
    constexpr int items = 1000;
    mutex lock;
    condition_variable has_item;
    condition_variable has_room;
    int queued = 0;
    crew all;
    for (int i = 0; i < 6; ++i) {
        all.start([&, produces = i < 3] {
            for (int item = 0; item < items; ++item) {
                const lock_guard hold(lock);
                (produces ? has_room : has_item).wait(lock, [&] {
                    return queued != (produces ? 2 : 0);
                });
                queued += produces ? 1 : -1;
                (produces ? has_item : has_room).notify_one();
            }
        });
    }
    all.join();
    EXPECT_EQ(queued, 0);
}

TEST_FROM_ALL(ConditionVariable, TimesOutWithTheLockHeld) {
    shared_mutex lock;
    std::shared_lock reading(lock);
    condition_variable changed;
    const clock::time_point start = clock::now();
    EXPECT_EQ(changed.wait_for(reading, 1ms), std::cv_status::timeout);
    EXPECT_GE(clock::now() - start, 1ms);
    EXPECT_EQ(changed.wait_until(reading, start), std::cv_status::timeout);
    EXPECT_FALSE(
        changed.wait_until(reading, std::chrono::system_clock::now() + 1ms, [] { return false; }));
    int looks = 0;
    EXPECT_TRUE(changed.wait_for(reading, 1ms, [&] { return ++looks == 2; }));
    EXPECT_FALSE(lock.try_lock());
}

TEST_FROM_ALL(ConditionVariable, MayBeDestroyedAsSoonAsItsWaitersAreNotified) {
    struct flag : condition_variable {
        bool raised = false;
    };
    static constinit mutex lock;
    expect_destructible_at_once<flag>(
        [](flag& changed, const std::function<void()>& start_partner) {
            start_partner();
            const lock_guard hold(lock);
            while (!changed.raised) changed.wait_for(lock, 5us);
        },
        [](flag& changed) {
            const lock_guard hold(lock);
            changed.raised = true;
            changed.notify_all();
        });

    // Here the notifier destroys it, while the waiter is often on its way out by timeout.
    static constinit bool waiting = false;
    expect_destructible_at_once<condition_variable>(
        [](condition_variable& changed, const std::function<void()>& start_partner) {
            start_partner();
            std::unique_lock hold(lock);
            constant_condition.wait(hold, [] { return std::exchange(waiting, false); });
            changed.notify_all();
        },
        [](condition_variable& changed) {
            const lock_guard hold(lock);
            waiting = true;
            constant_condition.notify_one();
            changed.wait_for(lock, 2us);
        });
}

TEST_FROM_ALL(Once, EveryCallerWaitsForTheFirst) {
    once first;
    int runs = 0;
    const chan<unit> finish;
    crew all;
    for (int i = 0; i < 4; ++i) {
        all.park([&] {
            first.call([&] {
                finish.recv();
                ++runs;
            });
            EXPECT_EQ(runs, 1);
        });
    }
    finish.close();
}

TEST(Once, AThrowCountsAsDone) {
    once first;
    EXPECT_THROW(first.call([] { throw std::runtime_error("no"); }), std::runtime_error);
    first.call([] { ADD_FAILURE(); });
}

TEST_FROM_ALL(Once, MayBeDestroyedAsSoonAsACallReturns) {
    static const chan<unit> begun(1);
    expect_destructible_at_once<once>(
        [](once& first, const std::function<void()>& start_partner) {
            start_partner();
            begun.recv();
            first.call([] { ADD_FAILURE(); });
        },
        [](once& first) { first.call([] { begun.send({}); }); });
}

TEST(OnceValue, GivesEveryCallerTheValueOrTheException) {
    int runs = 0;
    once_value immovable([&] { return std::atomic<int>(++runs); });
    EXPECT_EQ(immovable(), 1);
    EXPECT_EQ(&immovable(context()).value().get(), &immovable());

    once_value failing([&] { throw std::runtime_error(std::to_string(++runs)); });
    EXPECT_EQ(message_of<std::runtime_error>([&] { failing(); }), "2");
    EXPECT_EQ(message_of<std::runtime_error>([&] { static_cast<void>(failing(context())); }), "2");
}

TEST_FROM_ALL(Semaphore, ALargeRequestHoldsBackSmallerOnes) {
    semaphore units(4);
    std::atomic<int> granted = 0;
    units.acquire(3);
    crew all;
    for (const int wanted : {3, 1}) {
        all.park([&, wanted] {
            units.acquire(wanted);
            granted += wanted;
        });
    }
    EXPECT_FALSE(units.try_acquire());
    EXPECT_FALSE(units.try_acquire_for(100us));
    units.release(1);
    all.settle();
    EXPECT_EQ(granted, 0);
    units.release(2);
    all.join();
    EXPECT_EQ(granted, 4);
    EXPECT_FALSE(units.try_acquire_until(std::chrono::system_clock::now()));
    EXPECT_TRUE(units.try_acquire(0));
}

TEST(Semaphore, RefusesMisuseAndKeepsItsCount) {
    semaphore& units = constant_semaphore;
    {
        semaphore_guard one(units);
        const semaphore_guard moved(std::move(one));
        EXPECT_TRUE(mentions(message_of<std::logic_error>([&] { units.release(2); }),
                             {"more semaphore units than are held"}));
        EXPECT_THROW(units.release(INT64_MAX), std::logic_error);
        EXPECT_THROW(units.release(-1), std::invalid_argument);
        EXPECT_THROW(units.acquire(-1), std::invalid_argument);
        EXPECT_THROW(units.acquire(3), std::invalid_argument);
        EXPECT_THROW(semaphore(-1), std::invalid_argument);
        EXPECT_FALSE(units.try_acquire(2));
    }
    EXPECT_FALSE(units.try_acquire(3));
    ASSERT_TRUE(units.try_acquire(2));
    const semaphore_guard both(units, 2, std::adopt_lock);
}

TEST_FROM_ALL(Semaphore, MayBeDestroyedAsSoonAsItsUnitsAreBack) {
    expect_destructible_at_once<semaphore>(
        [](semaphore& units, const std::function<void()>& start_partner) {
            units.acquire();
            start_partner();
            const semaphore_guard again(units);
        },
        [](semaphore& units) { units.release(); }, 1);
}

using flights = singleflight<std::string, int>;

int must_not_run() {
    ADD_FAILURE() << "it should have joined the running call";
    return 0;
}

TEST_FROM_ALL(Singleflight, SharesOneCallAmongThoseWhoJoinIt) {
    flights calls;
    const chan<int> values;
    crew all;
    for (int i = 0; i < 3; ++i) {
        all.park([&] {
            const auto [value, shared] = calls.call("key", [&] { return values.recv().value(); });
            EXPECT_EQ(value, 7);
            EXPECT_TRUE(shared);
        });
    }
    const recv_chan<flights::reply> replies = calls.start("key", must_not_run);
    calls.start("key", must_not_run); // nobody listens
    EXPECT_FALSE(calls.call("other", [] { return 1; }).shared);
    values.send(7);
    EXPECT_EQ(replies.recv().value().value().value, 7);
    EXPECT_EQ(error_of(replies.try_recv()), errc::would_block);
    EXPECT_EQ(calls.call("key", [] { return 8; }).value, 8);
}

TEST_FROM_ALL(Singleflight, GivesEveryCallerTheException) {
    flights calls;
    const chan<unit> fail;
    const auto failing = [&]() -> int {
        fail.recv();
        throw std::runtime_error("no");
    };
    crew all;
    for (int i = 0; i < 2; ++i) {
        all.park([&] { EXPECT_THROW(calls.call("key", failing), std::runtime_error); });
    }
    const recv_chan<flights::reply> replies = calls.start("key", must_not_run);
    fail.send({});
    EXPECT_THROW(std::rethrow_exception(replies.recv().value().error()), std::runtime_error);
}

TEST_FROM_ALL(Singleflight, AForgottenCallDoesNotRemoveItsSuccessor) {
    const chan<int> old_values;
    const chan<int> new_values;
    flights calls;
    const auto old_replies = calls.start("key", [&] { return old_values.recv().value(); });
    calls.forget("key");
    calls.start("key", [&] { return new_values.recv().value(); });
    old_values.send(1);
    EXPECT_EQ(old_replies.recv().value().value().value, 1);
    const auto new_replies = calls.start("key", must_not_run);
    new_values.send(2);
    EXPECT_EQ(new_replies.recv().value().value().value, 2);
}

TEST_FROM_ALL(Singleflight, DestructorWaitsForTheFunctionsThatItStarted) {
    int finished = 0;
    flights().start("key", [&, move_only = std::make_unique<int>(1)] {
        sleep_for(1ms);
        return finished = *move_only;
    });
    EXPECT_EQ(finished, 1);
}

} // namespace
} // namespace gort::test
