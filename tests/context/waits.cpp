// Cancelling each kind of wait: it fails with no effect, or it completes, but never both.
#include "support/elements.hpp"
#include "support/support.hpp"

#include <numeric>

namespace gort::test {
namespace {

/// Hands out contexts, and keeps cancelling the latest one.
class saboteur {
public:
    saboteur() {
        worker_.start([this] {
            for (unsigned round = 0; auto victim = victims_.recv(); ++round) {
                for (unsigned turn = 0; turn < round % 3; ++turn) yield();
                (*victim)->cancel();
            }
        });
    }
    ~saboteur() { victims_.close(); }

    std::shared_ptr<const cancel_scope> doomed() {
        auto made = std::make_shared<const cancel_scope>(with_cancel({}));
        victims_.send(made);
        return made;
    }

private:
    chan<std::shared_ptr<const cancel_scope>> victims_{2};
    crew worker_;
};

/// Two senders and two receivers repeat attempts that are being cancelled. `take` returns a number,
/// no_value if it was cancelled, or nothing once the channel is closed.
template <class Element, class Offer, class Take>
void expect_each_value_once(Offer offer, Take take) {
    constexpr int each = 250;
    for (const int capacity : {0, 2}) {
        const chan<Element> values(capacity);
        std::vector<std::atomic<int>> arrivals(2 * each);
        saboteur canceller;
        crew receivers;
        crew senders;
        for (int side = 0; side < 2; ++side) {
            receivers.start([&] {
                while (const std::optional<int> number = take(values, *canceller.doomed())) {
                    if (*number != no_value) ++arrivals.at(static_cast<std::size_t>(*number));
                }
            });
            senders.start([&, side] {
                for (int number = side * each; number < (side + 1) * each; ++number) {
                    Element value(number);
                    while (!offer(values, *canceller.doomed(), value)) {
                        ASSERT_EQ(value.number(), number);
                    }
                }
            });
        }
        senders.join();
        values.close();
        receivers.join();
        EXPECT_TRUE(std::ranges::all_of(arrivals, [](const auto& count) { return count == 1; }));
    }
}

constexpr auto plain_offer = [](const auto& values, const context& limit, auto& value) {
    return values.send(limit, std::move(value)).has_value();
};

constexpr auto plain_take = [](const auto& values, const context& limit) -> std::optional<int> {
    const auto got = values.recv(limit);
    if (error_of(got) == errc::closed) return std::nullopt;
    return number_in(got);
};

TEST_FROM_ALL(CancelRace, SendAndReceive) {
    expect_each_value_once<word>(plain_offer, plain_take);
    expect_each_value_once<bulky>(plain_offer, plain_take);
    expect_each_value_once<boxed>(plain_offer, plain_take);
}

TEST_FROM_ALL(CancelRace, Select) {
    expect_each_value_once<boxed>(
        [](const chan<boxed>& values, const context& limit, boxed& value) {
            return select(on_done(limit), on_send(values, std::move(value)), on_done(limit)) == 1;
        },
        [](const chan<boxed>& values, const context& limit) -> std::optional<int> {
            std::optional<boxed> got;
            if (select(on_recv(values, got), on_done(limit), on_timeout(20us)) != 0)
                return no_value;
            return got ? std::optional(got->number()) : std::nullopt;
        });
}

TEST_FROM_ALL(CancelRace, Selector) {
    expect_each_value_once<boxed>(
        plain_offer, [](const chan<boxed>& values, const context& limit) -> std::optional<int> {
            std::optional<boxed> got;
            selector cases;
            cases.add(on_recv(values, got));
            if (cases.wait(limit) && !got) return std::nullopt;
            return number_in(got);
        });
}

TEST_FROM_ALL(CancelRace, Range) {
    expect_each_value_once<boxed>(
        plain_offer, [](const chan<boxed>& values, const context& limit) -> std::optional<int> {
            for (const boxed& value : values.range(limit)) return value.number();
            return limit.err() ? std::optional(no_value) : std::nullopt;
        });
}

TEST_FROM_ALL(CancelRace, SleepIsWholeOrCancelled) {
    saboteur canceller;
    for (int round = 0; round < 400; ++round) {
        const auto limit = canceller.doomed();
        const clock::time_point due = clock::now() + (round % 20 * 1us);
        if (sleep_until(*limit, due)) {
            ASSERT_GE(clock::now(), due);
        } else {
            ASSERT_EQ(limit->err(), errc::cancelled);
        }
    }
}

TEST_FROM_ALL(CancelRace, WaitGroupSucceedsOnlyAtZero) {
    saboteur canceller;
    for (int round = 0; round < 100; ++round) {
        std::array<int, 3> marks{};
        wait_group group;
        group.add(3);
        crew workers;
        for (int& mark : marks) {
            workers.start([&] {
                mark = 1;
                group.done();
            });
        }
        while (!group.wait(*canceller.doomed())) {
        }
        ASSERT_EQ(std::reduce(marks.begin(), marks.end()), 3);
    }
}

TEST_FROM_ALL(CancelledWait, ReleasesEveryKindOfWaiter) {
    const cancel_scope scope = with_cancel({});
    const chan<int> unread;
    const chan<int> unwritten;
    const chan<int> nil(nullptr);
    const timer distant(1h);
    wait_group group;
    group.add();
    crew waiters;
    const auto park = [&](auto wait) {
        waiters.park([wait] { EXPECT_EQ(error_of(wait()), errc::cancelled); });
    };
    park([&] { return unread.send(scope, 1); });
    park([&] { return unwritten.recv(scope); });
    park([&] { return nil.send(scope, 1); });
    park([&] { return nil.recv(scope); });
    park([&] { return distant.channel().recv(scope); });
    park([&] { return sleep_for(scope, 1h); });
    park([&] { return group.wait(scope); });
    park([&] { return selector().wait(scope); });
    waiters.park([&] { EXPECT_EQ(select(on_recv(unwritten), on_done(scope)), 1U); });
    scope.cancel();
    waiters.join();
    EXPECT_EQ(error_of(unread.try_recv()), errc::would_block);
    EXPECT_EQ(error_of(unwritten.try_send(1)), errc::would_block);
    EXPECT_TRUE(distant.stop());
    group.done();
}

TEST(CancelledWait, ReleasesMoreWaitersThanOneBatch) {
    const cancel_scope scope = with_cancel({});
    wait_group waiters;
    for (int i = 0; i < 300; ++i) {
        waiters.go([&] { EXPECT_FALSE(sleep_for(scope, 1h)); });
        waiters.go([&] { scope.done().recv(); });
    }
    EXPECT_TRUE(eventually([] { return parked_goroutines() == 600; }));
    scope.cancel();
}

TEST_FROM_ALL(CancelledWait, AContextThatIsDoneFailsWhatCouldProceed) {
    const cancel_scope ended = with_timeout({}, 0s);
    const chan<int> values(2);
    values.send(1);
    EXPECT_EQ(error_of(values.send(ended, 2)), errc::deadline_exceeded);
    EXPECT_EQ(error_of(values.recv(ended)), errc::deadline_exceeded);
    EXPECT_EQ(error_of(sleep_for(ended, 0s)), errc::deadline_exceeded);
    EXPECT_EQ(values.size(), 1U);
    EXPECT_EQ(select(on_done(ended), otherwise()), 0U);
    EXPECT_EQ(select_ordered(on_done(ended), on_recv(values)), 0U);
    EXPECT_TRUE(wait_group().wait(ended));
}

TEST_FROM_ALL(CancelledWait, ClosedAndDeadlineAreValues) {
    const chan<boxed> values;
    EXPECT_EQ(error_of(values.recv(with_timeout({}, 1ms))), errc::deadline_exceeded);
    EXPECT_EQ(select(on_done(context()), on_done(with_timeout({}, 1ms))), 1U);
    EXPECT_TRUE(sleep_for(context(), 1ms));

    boxed kept(4);
    crew sender;
    sender.park([&] { EXPECT_EQ(error_of(values.send({}, std::move(kept))), errc::closed); });
    values.close();
    sender.join();
    EXPECT_EQ(kept.number(), 4);
    EXPECT_EQ(error_of(values.recv(context())), errc::closed);
}

TEST(CancelledWait, ASelectorOwnsTheContextOfItsCase) {
    selector cases;
    {
        const cancel_scope scope = with_cancel({});
        cases.add(on_done(scope));
        cases.add(otherwise());
        EXPECT_EQ(cases.wait(), 1U);
    }
    EXPECT_EQ(cases.wait(), 0U);
}

} // namespace
} // namespace gort::test
