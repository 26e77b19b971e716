// The static forms of select.
#include "support/elements.hpp"
#include "support/support.hpp"

#include <cmath>

namespace gort::test {
namespace {

TEST_FROM_ALL(Select, ReturnsWhatTheWinningHandlerReturns) {
    const chan<int> values(1);
    const auto choose = [&] {
        return select(on_recv(values, [](std::optional<int> got) { return got.value_or(-1); }),
                      otherwise([] { return 0L; }));
    };
    EXPECT_EQ(choose(), 0);
    values.send(7);
    EXPECT_EQ(choose(), 7);
    values.close();
    EXPECT_EQ(choose(), -1);
}

TEST_FROM_ALL(Select, HandlerMayUseItsChannelAndThrow) {
    const chan<int> values(1);
    const auto handler = [&] {
        EXPECT_EQ(values.recv(), 1);
        values.send(2);
        throw std::runtime_error("from the handler");
    };
    EXPECT_EQ(message_of<std::runtime_error>([&] { select(on_send(values, 1, handler)); }),
              "from the handler");
    EXPECT_EQ(values.try_recv(), 2);
}

TEST_FROM_ALL(Select, WritesASlotOnlyIfItsCaseWins) {
    const chan<int> idle;
    const chan<int> ready(1);
    std::optional<int> loser = 1;
    std::optional<int> winner = 2;
    ready.send(3);
    EXPECT_EQ(select(on_recv(idle, loser), on_recv(ready, winner)), 1U);
    EXPECT_EQ(winner, 3);
    ready.close();
    EXPECT_EQ(select(on_recv(idle, loser), on_recv(ready, winner)), 1U);
    EXPECT_FALSE(winner);
    EXPECT_EQ(loser, 1);
}

TEST_FROM_ALL(Select, TakesAnLvalueAsItWasBeforeWaiting) {
    const chan<std::string> texts;
    std::string text = "before";
    crew sender;
    sender.park([&] { select(on_send(texts, text), on_timeout(1h)); });
    text = "after";
    EXPECT_EQ(texts.recv(), "before");
}

TEST_FROM_ALL(Select, MovesFromAValueOnlyIfItsCaseWins) {
    const chan<boxed> idle;
    const chan<boxed> roomy(1);
    boxed value(7);
    EXPECT_EQ(select(on_send(idle, std::move(value)), otherwise()), 1U);
    EXPECT_EQ(select(on_send(idle, std::move(value)), on_timeout(100us)), 1U);
    EXPECT_EQ(select(on_send(idle, std::move(value)), on_send(roomy, std::move(value))), 1U);
    EXPECT_EQ(value.number(), damaged);
    EXPECT_EQ(number_in(roomy.recv()), 7);
}

TEST_FROM_ALL(Select, TakesExactlyOneOfSeveralReadyCases) {
    for (int round = 0; round < 50; ++round) {
        const chan<int> full(1);
        const chan<int> empty(1);
        full.send(1);
        const std::size_t winner = select(on_recv(full), on_send(empty, 2));
        ASSERT_EQ(full.size(), winner);
        ASSERT_EQ(empty.size(), winner);
    }
}

/// Seven standard deviations: a fair choice fails about once in 10^11 runs.
void expect_uniform(const std::vector<std::size_t>& ready,
                    const std::function<std::size_t()>& pick) {
    constexpr int rounds = 20'000;
    std::array<int, 16> wins{};
    for (int i = 0; i < rounds; ++i) ++wins.at(pick());
    const double share = 1.0 / static_cast<double>(ready.size());
    int total = 0;
    for (const std::size_t index : ready) {
        EXPECT_NEAR(wins.at(index), rounds * share, 7 * std::sqrt(rounds * share * (1 - share)))
            << "case " << index;
        total += wins.at(index);
    }
    EXPECT_EQ(total, rounds);
}

TEST_FROM_ALL(Select, ChoosesUniformlyWhateverLiesBetweenReadyCases) {
    const chan<unit> closed;
    closed.close();
    const chan<unit> roomy(1'000'000);
    const chan<unit> idle;
    const chan<unit> nil(nullptr);
    expect_uniform({0, 1}, [&] { return select(on_recv(closed), on_send(roomy, unit{})); });
    expect_uniform({0, 1, 6}, [&] {
        return select(on_recv(closed), on_send(roomy, unit{}), on_recv(idle), on_recv(nil),
                      on_recv(idle), on_recv(nil), on_recv(closed), otherwise());
    });
    expect_uniform({0, 1},
                   [&] { return select(on_deadline(clock::time_point()), on_recv(closed)); });

    selector cases;
    for (int i = 0; i < 12; ++i) cases.add(on_recv(i < 2 || i == 10 ? closed : idle));
    expect_uniform({0, 1, 10}, [&] { return cases.wait(); });
}

TEST_FROM_ALL(Select, OrderedTakesTheFirstReadyCase) {
    const chan<int> idle;
    const chan<int> closed;
    closed.close();
    for (int i = 0; i < 100; ++i) {
        ASSERT_EQ(select_ordered(otherwise(), on_recv(idle), on_recv(closed), on_recv(closed)), 2U);
        ASSERT_EQ(select_ordered(on_recv(closed), on_timeout(0s)), 0U);
        ASSERT_EQ(select_ordered(on_timeout(0s), on_recv(closed)), 0U);
    }
}

TEST_FROM_ALL(Select, FirstPartnerDecidesAndTheNextMovesOn) {
    const chan<int> first;
    const chan<int> second;
    crew receivers;
    receivers.park([&] { EXPECT_EQ(select(on_recv(second), on_recv(first)), 1U); });
    receivers.park([&] { EXPECT_EQ(second.recv(), 2); });
    EXPECT_TRUE(first.try_send(1));
    EXPECT_TRUE(second.try_send(2));
    EXPECT_FALSE(second.try_send(3));
}

TEST_FROM_ALL(Select, NeverPairsWithItself) {
    const chan<int> values;
    EXPECT_EQ(select(on_send(values, 1), on_recv(values), otherwise()), 2U);
    crew both_ways;
    both_ways.park([&] { EXPECT_EQ(select(on_send(values, 1), on_recv(values)), 0U); });
    EXPECT_EQ(values.recv(), 1);
    both_ways.park([&] { EXPECT_EQ(select(on_send(values, 1), on_recv(values)), 1U); });
    values.send(2);
}

TEST_FROM_ALL(Select, CloseWakesItOnceThoughTheChannelAppearsTwice) {
    const chan<int> values;
    crew receiver;
    receiver.park([&] { EXPECT_LT(select(on_recv(values), on_recv(values), on_timeout(1h)), 2U); });
    values.close();
}

TEST_FROM_ALL(Select, SendOnClosedIsReadyAndThrowsOnlyIfPicked) {
    const chan<boxed> closed;
    closed.close();
    boxed value(7);
    EXPECT_TRUE(mentions(
        message_of<closed_error>([&] { select(on_send(closed, std::move(value)), otherwise()); }),
        {"send", "closed channel"}));
    EXPECT_EQ(value.number(), 7);

    int throws = 0;
    for (int i = 0; i < 200; ++i) {
        try {
            EXPECT_EQ(select(on_send(closed, boxed(1)), on_recv(closed)), 1U);
        } catch (const closed_error&) {
            ++throws;
        }
    }
    EXPECT_GT(throws, 0);
    EXPECT_LT(throws, 200);
}

TEST_FROM_ALL(Select, CloseMakesAParkedSendCaseThrow) {
    const chan<int> values;
    const chan<int> other;
    crew sender;
    sender.park([&] { EXPECT_THROW(select(on_recv(other), on_send(values, 1)), closed_error); });
    values.close();
    sender.join();
    EXPECT_FALSE(other.try_send(1));
}

TEST_FROM_ALL(Select, IgnoresNilCases) {
    const chan<int> nil(nullptr);
    const chan<int> live;
    EXPECT_EQ(select(on_recv(nil), on_send(nil, 1), otherwise()), 2U);
    EXPECT_EQ(select(on_recv(nil), on_timeout(100us)), 1U);
    crew receiver;
    receiver.park([&] { EXPECT_EQ(select(on_recv(nil), on_send(nil, 1), on_recv(live)), 2U); });
    live.send(1);
}

TEST_FROM_ALL(Select, LeavesLosingQueuesInOrder) {
    const chan<int> values;
    const chan<int> way_out;
    crew receivers;
    for (int i = 0; i < 3; ++i) {
        receivers.park([&] { EXPECT_EQ(select(on_recv(values), on_recv(way_out)), 1U); });
        if (i < 2) receivers.park([&, i] { EXPECT_EQ(values.recv(), i); });
    }
    way_out.close();
    receivers.settle();
    EXPECT_TRUE(values.try_send(0));
    EXPECT_TRUE(values.try_send(1));
    EXPECT_FALSE(values.try_send(2));
}

TEST_FROM_ALL(Select, EarliestTimeCaseWinsAndNeverEarly) {
    const chan<int> idle;
    const clock::time_point start = clock::now();
    EXPECT_EQ(select(on_recv(idle), on_timeout(1h), on_timeout(2ms)), 2U);
    EXPECT_GE(clock::now() - start, 2ms);
    const clock::time_point deadline = clock::now() + 2ms;
    EXPECT_EQ(select(on_deadline(deadline), on_timeout(1h), on_recv(idle)), 0U);
    EXPECT_GE(clock::now(), deadline);
    EXPECT_FALSE(idle.try_send(1));
}

TEST_FROM_ALL(Select, DueTimeCaseBeatsOtherwise) {
    EXPECT_EQ(select(otherwise(), on_timeout(-1s)), 1U);
    EXPECT_EQ(select(otherwise(), on_deadline(clock::time_point::min())), 1U);
    EXPECT_EQ(select(otherwise(), on_timeout(1h)), 0U);
}

TEST_FROM_ALL(Select, OverflowingTimeoutIsNever) {
    const chan<int> values;
    crew receiver;
    receiver.park([&] {
        EXPECT_EQ(select(on_timeout(std::chrono::years::max()),
                         on_deadline(clock::time_point::max()), on_recv(values)),
                  2U);
    });
    sleep_for(1ms);
    EXPECT_TRUE(values.try_send(1));
}

} // namespace
} // namespace gort::test
