// A private scheduler runs the shipped channels and timers by a virtual clock and seeded choices.
#include "sched/scheduler.hpp"
#include "support/support.hpp"

#include <random>
#include <set>

namespace gort::test {
namespace {

class seeded_driver final : public detail::driver {
public:
    explicit seeded_driver(unsigned seed) : random_(seed) {}

    detail::nanos now() noexcept override { return now_; }
    bool advance_to(detail::nanos deadline) noexcept override {
        now_ = deadline;
        return true;
    }
    std::uint32_t choose(std::uint32_t bound) noexcept override {
        return static_cast<std::uint32_t>(random_() % bound);
    }
    void add_runnable(detail::goroutine& runnable) noexcept override {
        runnable_.push_back(&runnable);
    }
    detail::goroutine* take_runnable() noexcept override {
        if (runnable_.empty()) return nullptr;
        const auto chosen =
            runnable_.begin() + choose(static_cast<std::uint32_t>(runnable_.size()));
        detail::goroutine* taken = *chosen;
        runnable_.erase(chosen);
        return taken;
    }

private:
    detail::nanos now_ = 1'000'000'000;
    std::mt19937 random_;
    std::vector<detail::goroutine*> runnable_;
};

/// Whether `main` reached its end.
bool drive(unsigned seed, const std::function<void()>& main) {
    seeded_driver driver(seed);
    bool finished = false;
    std::make_unique<detail::scheduler>(driver)->drive([&] {
        main();
        finished = true;
    });
    return finished;
}

TEST(Driver, ItsClockTimesEveryKindOfWaitExactly) {
    EXPECT_TRUE(drive(1, [] {
        const clock::time_point start = clock::now();
        sleep_for(24h);
        EXPECT_EQ(clock::now(), start + 24h);
        EXPECT_EQ(select(on_recv(after(2h)), on_timeout(1h)), 1U);
        EXPECT_EQ(clock::now(), start + 25h);

        const chan<clock::time_point> fired;
        after_func(5h, [fired] { fired.send(clock::now()); });
        EXPECT_EQ(fired.recv(), start + 30h);

        const ticker beat(2h);
        sleep_for(7h);
        EXPECT_EQ(beat.channel().recv(), start + 32h);
        EXPECT_EQ(beat.channel().recv(), start + 38h);
        EXPECT_EQ(clock::now(), start + 38h);
    }));
}

TEST(Driver, ItsClockTimesContextsExactly) {
    EXPECT_TRUE(drive(1, [] {
        const clock::time_point start = clock::now();
        const cancel_scope running = with_signals({});
        const cancel_scope day = with_timeout(running, 24h);
        EXPECT_EQ(day.deadline(), start + 24h);
        EXPECT_TRUE(sleep_for(day, 23h));
        task_group group(day);
        group.go([](const context& stop) { return sleep_for(stop, 2h); });
        day.done().recv();
        EXPECT_EQ(message_of<std::system_error>([&] { group.wait(); }), "deadline exceeded");
        EXPECT_EQ(clock::now(), start + 24h);
    }));
}

TEST(Driver, SleepersWakeInTheOrderOfTheirDeadlines) {
    std::vector<int> order;
    EXPECT_TRUE(drive(1, [&] {
        wait_group group;
        for (int i = 0; i < 500; ++i) {
            group.go([&order, minutes = i * 7919 % 500] {
                sleep_for(std::chrono::minutes(minutes + 1));
                order.push_back(minutes);
            });
        }
    }));
    EXPECT_EQ(order.size(), 500U);
    EXPECT_TRUE(std::ranges::is_sorted(order));
}

TEST(Driver, ItsClockTimesLocksAndDecidesWhenAWaiterHasStarved) {
    EXPECT_TRUE(drive(1, [] {
        mutex lock;
        lock.lock();
        const clock::time_point start = clock::now();
        EXPECT_FALSE(lock.try_lock_for(1h));
        EXPECT_EQ(condition_variable().wait_for(lock, 1h), std::cv_status::timeout);
        EXPECT_EQ(clock::now(), start + 2h);

        wait_group waiter;
        waiter.go([&] { const lock_guard hold(lock); });
        do {
            sleep_for(300us);
            lock.unlock();
        } while (lock.try_lock());
        // The waiter first loses after more than a millisecond at 1200, and the next unlock is its.
        EXPECT_EQ(clock::now(), start + 2h + 1500us);
    }));
}

std::string order_of_arrival(unsigned seed) {
    std::string order;
    EXPECT_TRUE(drive(seed, [&] {
        const chan<char> letters;
        wait_group group;
        for (const char letter : {'a', 'b', 'c', 'd'}) {
            group.go([&, letter] {
                letters.send(letter);
                sleep_for(1s);
                letters.send(letter);
            });
        }
        for (int i = 0; i < 8; ++i) order += letters.recv().value_or('?');
    }));
    return order;
}

std::string choices_of_select(unsigned seed) {
    std::string choices;
    EXPECT_TRUE(drive(seed, [&] {
        const chan<unit> closed;
        closed.close();
        for (int i = 0; i < 12; ++i) {
            choices += std::to_string(select(on_recv(closed), on_recv(closed), on_recv(closed)));
        }
    }));
    return choices;
}

TEST(Driver, ItsSeedAloneDecidesTheOutcome) {
    for (const auto outcome_of : {order_of_arrival, choices_of_select}) {
        std::set<std::string> outcomes;
        for (unsigned seed = 0; seed < 20; ++seed) {
            const std::string outcome = outcome_of(seed);
            EXPECT_EQ(outcome_of(seed), outcome) << "seed " << seed;
            outcomes.insert(outcome);
        }
        EXPECT_GT(outcomes.size(), 10U);
    }
}

TEST(Driver, DriveEndsWhenNothingCanRunAndLeavesTheRealSchedulerAlone) {
    EXPECT_FALSE(drive(1, [] { select(); }));
    EXPECT_EQ(run([] { return 7; }), 7);
}

} // namespace
} // namespace gort::test
