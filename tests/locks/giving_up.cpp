// Waits that a context or a deadline ends. One that fails has had no effect, and one that took
// effect does not fail.
#include "support/support.hpp"

namespace gort::test {
namespace {

using attempt = std::function<result<void>(const context&)>;

/// `wait` must block. It ends by cancellation and by deadline, and refuses a context that is done.
void expect_to_give_up(const attempt& wait) {
    const cancel_scope scope = with_cancel({});
    crew waiter;
    waiter.park([&] { EXPECT_EQ(error_of(wait(scope)), errc::cancelled); });
    scope.cancel();
    waiter.join();
    EXPECT_EQ(error_of(wait(scope)), errc::cancelled);
    EXPECT_EQ(error_of(wait(with_timeout({}, 200us))), errc::deadline_exceeded);
}

constexpr int race_members = 3;
constexpr int race_rounds = 150;

/// In each round, several members `wait` under one context while `grant` races its cancellation.
/// `tally` gets the number of waits that succeeded, once all have returned.
void race(const std::function<void()>& prepare, const attempt& wait,
          const std::function<void()>& grant, const std::function<void(int succeeded)>& tally) {
    const chan<context> starts(race_members);
    const chan<std::reference_wrapper<const cancel_scope>> cancellations(1);
    const chan<bool> outcomes(race_members + 1);
    crew all;
    for (int i = 0; i < race_members; ++i) {
        all.start([&] {
            for (const context& scope : starts) {
                const result<void> outcome = wait(scope);
                EXPECT_TRUE(outcome || outcome.error() == errc::cancelled);
                outcomes.send(outcome.has_value());
            }
        });
    }
    all.start([&] {
        for (const cancel_scope& scope : cancellations) {
            scope.cancel();
            outcomes.send(false);
        }
    });
    for (int round = 0; round < race_rounds; ++round) {
        const cancel_scope scope = with_cancel({});
        prepare();
        for (int i = 0; i < race_members; ++i) starts.send(scope);
        if (round % 8 != 0) sleep_for(20us);
        // The first two orders leave a waiter claimed by one side, but not yet running.
        if (round % 4 == 0) scope.cancel();
        if (round % 4 == 1) grant();
        if (round % 4 == 1) scope.cancel();
        cancellations.send(scope);
        const clock::time_point lag = clock::now() + round % 25 * 200ns;
        while (clock::now() < lag) {
        }
        if (round % 4 != 1) grant();
        int succeeded = 0;
        for (int i = 0; i <= race_members; ++i) succeeded += outcomes.recv().value() ? 1 : 0;
        tally(succeeded);
    }
    starts.close();
    cancellations.close();
}

TEST_FROM_ALL(GivingUp, EveryWaitEndsWithItsContext) {
    mutex lock;
    shared_mutex written;
    shared_mutex read;
    semaphore units(1);
    {
        const std::scoped_lock hold(lock, written);
        const std::shared_lock reading(read);
        const semaphore_guard taken(units);
        expect_to_give_up([&](const context& scope) { return lock.lock(scope); });
        expect_to_give_up([&](const context& scope) { return written.lock(scope); });
        expect_to_give_up([&](const context& scope) { return written.lock_shared(scope); });
        expect_to_give_up([&](const context& scope) { return read.lock(scope); });
        expect_to_give_up([&](const context& scope) { return units.acquire(scope); });
    }
    condition_variable changed;
    expect_to_give_up([&](const context& scope) {
        const lock_guard hold(lock);
        return changed.wait(scope, lock, [] { return false; });
    });

    const cancel_scope done = with_timeout({}, 0s);
    EXPECT_FALSE(lock.lock(done) || written.lock(done) || read.lock_shared(done) ||
                 units.acquire(done));
    ASSERT_TRUE(lock.lock(context()) && written.lock(context()) && read.try_lock() &&
                units.acquire(context()));
    EXPECT_TRUE(changed.wait(done, lock, [] { return true; }));
}

TEST_FROM_ALL(GivingUp, OnceAndSingleflightLeaveTheRunningFunctionAlone) {
    once first;
    singleflight<int, unit> calls;
    const auto must_not_run = [] {
        ADD_FAILURE();
        return unit();
    };
    const cancel_scope done = with_timeout({}, 0s);
    EXPECT_FALSE(first.call(done, must_not_run) || calls.call(done, 0, must_not_run));

    const cancel_scope leading = with_cancel({});
    const chan<unit> finish;
    const auto work = [&] { return finish.recv().value_or(unit()); };
    crew leaders;
    leaders.park([&] { EXPECT_TRUE(first.call(leading, work)); });
    leaders.park([&] { EXPECT_FALSE(calls.call(leading, 0, work).value().shared); });
    leading.cancel();
    expect_to_give_up([&](const context& scope) { return first.call(scope, must_not_run); });
    expect_to_give_up([&](const context& scope) -> result<void> {
        return std::unexpected(error_of(calls.call(scope, 0, must_not_run)));
    });
    finish.close();
    leaders.join();
    EXPECT_TRUE(first.call(done, must_not_run));
}

TEST_FROM_ALL(GivingUp, AWriterLetsInTheReadersThatItKeptOut) {
    shared_mutex lock;
    const std::shared_lock reading(lock);
    const cancel_scope scope = with_cancel({});
    crew all;
    all.park([&] { EXPECT_FALSE(lock.lock(scope)); });
    all.park([&] { const std::shared_lock also_reading(lock); });
    scope.cancel();
}

TEST_FROM_ALL(GivingUp, ALargeRequestLetsThoseBehindItThrough) {
    semaphore units(3);
    units.acquire();
    const cancel_scope scope = with_cancel({});
    crew all;
    all.park([&] { EXPECT_FALSE(units.acquire(scope, 4)); });
    EXPECT_TRUE(units.try_acquire()) << "what can never be served holds back nobody";
    all.park([&] { EXPECT_FALSE(units.acquire(scope, 2)); });
    all.park([&] { units.acquire(); });
    scope.cancel();
}

// Winners keep what they were granted, so that the tally can count it.

/// The racers wait behind a `Holder` of the lock.
template <class Lock, template <class> class Holder>
void race_for_exclusive_lock() {
    Lock lock;
    Holder<Lock> holder;
    race([&] { holder = Holder<Lock>(lock); },
         [&](const context& scope) { return lock.lock(scope); }, [&] { holder.unlock(); },
         [&](int succeeded) {
             EXPECT_EQ(succeeded + (lock.try_lock() ? 1 : 0), 1);
             lock.unlock();
         });
}

TEST_FROM_ALL(CancellationRace, AnExclusiveLockIsGrantedOnceOrLeftFree) {
    race_for_exclusive_lock<mutex, std::unique_lock>();
    race_for_exclusive_lock<shared_mutex, std::unique_lock>();
    race_for_exclusive_lock<shared_mutex, std::shared_lock>();
}

TEST_FROM_ALL(CancellationRace, ExactlyTheReadersThatSucceededAreInside) {
    shared_mutex lock;
    lock.lock();
    race([] {}, [&](const context& scope) { return lock.lock_shared(scope); },
         [&] { lock.unlock(); },
         [&](int succeeded) {
             for (int i = 0; i < succeeded; ++i) lock.unlock_shared(); // one too many is fatal
             EXPECT_TRUE(lock.try_lock());
         });
}

TEST_FROM_ALL(CancellationRace, SemaphoreLosesAndInventsNoUnit) {
    semaphore units(5);
    units.acquire(5);
    race([] {}, [&](const context& scope) { return units.acquire(scope, 2); },
         [&] { units.release(5); },
         [&](int succeeded) {
             EXPECT_TRUE(units.try_acquire(5 - (2 * succeeded)));
             EXPECT_FALSE(units.try_acquire());
         });
}

// A patient waiter queues behind the racers, and must get the notification if none of them did.
TEST_FROM_ALL(CancellationRace, OneNotificationEndsExactlyOneWait) {
    mutex lock;
    condition_variable changed;
    const chan<unit> queued(1);
    wait_group patient;
    const auto is_second_notification_unused = [&] {
        struct notifier {
            condition_variable& changed;
            void lock() {}
            void unlock() { changed.notify_one(); }
        } self_notifying{changed};
        return changed.wait_for(self_notifying, 0s) == std::cv_status::no_timeout;
    };
    race([] {},
         [&](const context& scope) {
             const lock_guard hold(lock);
             return changed.wait(scope, lock);
         },
         [&] {
             patient.go([&] {
                 const lock_guard hold(lock);
                 queued.send({});
                 changed.wait(lock);
             });
             queued.recv();
             const lock_guard hold(lock);
             changed.notify_one();
         },
         [&](int succeeded) {
             EXPECT_EQ(succeeded + (is_second_notification_unused() ? 1 : 0), 1);
             patient.wait();
         });
}

TEST_FROM_ALL(CancellationRace, OnceSucceedsOnlyAfterItsOneRun) {
    std::optional<once> first;
    const chan<unit> signals;
    wait_group leader;
    int runs = 0;
    race(
        [&] {
            runs = 0;
            first.emplace();
            leader.go([&] {
                first->call([&] {
                    signals.send({});
                    signals.recv();
                    ++runs;
                });
            });
            signals.recv();
        },
        [&](const context& scope) {
            const result<void> outcome = first->call(scope, [&] { ++runs; });
            EXPECT_TRUE(!outcome || runs == 1);
            return outcome;
        },
        [&] { signals.send({}); },
        [&](int /*succeeded*/) {
            leader.wait();
            EXPECT_EQ(runs, 1);
        });
}

TEST_FROM_ALL(CancellationRace, SingleflightIsSharedExactlyWhenAJoinerGotTheAnswer) {
    using merger = singleflight<int, bool>;
    const chan<bool> answers;
    merger calls;
    recv_chan<merger::reply> leader;
    std::atomic<int> joiners = 0;
    race([&] { leader = calls.start(0, [&] { return answers.recv().value(); }); },
         [&](const context& scope) -> result<void> {
             const auto got = calls.call(scope, 0, [] { return false; });
             if (!got) return std::unexpected(got.error());
             if (got->value) ++joiners;
             return {};
         },
         [&] { answers.send(true); },
         [&](int /*succeeded*/) {
             EXPECT_EQ(leader.recv().value().value().shared, joiners.exchange(0) != 0);
         });
}

// Patient members would hang if one that gave up took a wake-up with it. Now and then a holder
// sleeps long enough for the lock to be handed from waiter to waiter.
template <class Lock>
void mix_patient_and_impatient() {
    Lock lock;
    int inside = 0;
    std::atomic<int> granted = 0;
    crew all;
    for (int i = 0; i < 6; ++i) {
        all.start([&, i] {
            for (int round = 0; round < 300; ++round) {
                const auto patience = round % 40 * 3us;
                if (i < 2) {
                    lock.lock();
                } else if (i < 4 ? !lock.try_lock_for(patience)
                                 : !lock.lock(with_timeout({}, patience))) {
                    continue;
                }
                const int before = inside;
                if (round % 10 == 0) sleep_for(round % 150 == 0 ? 1100us : 1us);
                inside = before + 1;
                lock.unlock();
                ++granted;
            }
        });
    }
    all.join();
    EXPECT_EQ(inside, granted);
    EXPECT_TRUE(lock.try_lock());
}

TEST_FROM_ALL(CancellationRace, ThoseWhoGiveUpStrandNobody) {
    mix_patient_and_impatient<mutex>();
    mix_patient_and_impatient<shared_mutex>();
}

} // namespace
} // namespace gort::test
