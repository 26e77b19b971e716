// Select over cases that are known only at run time.
#include "support/elements.hpp"
#include "support/support.hpp"

namespace gort::test {
namespace {

TEST_FROM_ALL(Selector, ReturnsTheWinnersIdAndGivesItsHandlerTheValue) {
    const std::vector<chan<boxed>> feeds(5);
    int latest = 0;
    selector cases;
    for (std::size_t i = 0; i < feeds.size(); ++i) {
        const auto keep = [&](const std::optional<boxed>& got) { latest = number_in(got); };
        EXPECT_EQ(cases.add(on_recv(feeds[i], keep)), i);
    }
    crew sender;
    sender.start([&] {
        for (std::size_t i = 0; i < 20; ++i) feeds[i * 3 % 5].send(boxed(static_cast<int>(i)));
        feeds[2].close();
    });
    for (std::size_t i = 0; i < 20; ++i) {
        EXPECT_EQ(cases.wait(), i * 3 % 5);
        EXPECT_EQ(latest, static_cast<int>(i));
    }
    EXPECT_EQ(cases.wait(), 2U);
    EXPECT_EQ(latest, no_value);
}

TEST_FROM_ALL(Selector, RefillsASlotAtEachWin) {
    const chan<int> values(3);
    std::optional<int> slot;
    selector cases;
    cases.add(on_recv(values, slot));
    for (int i = 0; i < 3; ++i) {
        values.send(i);
        cases.wait();
        EXPECT_EQ(slot, i);
    }
    values.close();
    cases.wait();
    EXPECT_FALSE(slot);
}

TEST_FROM_ALL(Selector, SendCaseOwnsItsValueAndDeliversItOnce) {
    const chan<boxed> boxes(2);
    const chan<word> words(2);
    selector cases;
    const std::size_t box = cases.add(on_send(boxes, boxed(1)));
    cases.add(on_send(words, word(2)));
    const std::size_t fallback = cases.add(otherwise());
    EXPECT_NE(cases.wait(), fallback);
    EXPECT_NE(cases.wait(), fallback);
    EXPECT_EQ(cases.wait(), fallback);
    EXPECT_FALSE(cases.remove(box));
    EXPECT_EQ(number_in(boxes.try_recv()), 1);
    EXPECT_EQ(number_in(words.try_recv()), 2);
}

TEST_FROM_ALL(Selector, SendOnClosedThrows) {
    const chan<int> values;
    values.close();
    selector cases;
    cases.add(on_send(values, 1));
    EXPECT_THROW(cases.wait(), closed_error);
}

TEST_FROM_ALL(Selector, RemovalKeepsOtherIdsAndNeverReusesOne) {
    const std::vector<chan<int>> feeds{chan<int>(1), chan<int>(1), chan<int>(1)};
    selector cases;
    for (const chan<int>& feed : feeds) cases.add(on_recv(feed));
    EXPECT_TRUE(cases.remove(0));
    EXPECT_FALSE(cases.remove(0));
    EXPECT_FALSE(cases.remove(99));
    EXPECT_EQ(cases.add(otherwise()), 3U);
    feeds[0].send(0);
    EXPECT_EQ(cases.wait(), 3U);
    feeds[2].send(0);
    EXPECT_EQ(cases.wait(), 2U);
    EXPECT_EQ(cases.size(), 3U);
}

TEST_FROM_ALL(Selector, HandlerMayRemoveItselfAndAddOthers) {
    selector cases;
    const auto capture = std::make_shared<int>();
    cases.add(on_timeout(0s, [&cases, capture] {
        EXPECT_TRUE(cases.remove(0));
        for (int i = 0; i < 50; ++i) cases.add(on_timeout(i == 20 ? 0h : 1h));
        EXPECT_EQ(capture.use_count(), 2);
    }));
    EXPECT_EQ(cases.wait(), 0U);
    EXPECT_EQ(capture.use_count(), 1);
    EXPECT_EQ(cases.wait(), 21U);
}

TEST_FROM_ALL(Selector, KeepsItsChannelsAliveAndSurvivesAMove) {
    selector first;
    first.add(on_recv(chan<int>()));
    first.add(on_recv(after(1ms)));
    selector second = std::move(first);
    EXPECT_EQ(second.wait(), 1U);
}

TEST_FROM_ALL(Selector, TimeoutCountsFromEachWait) {
    selector cases;
    cases.add(on_timeout(2ms));
    for (int i = 0; i < 2; ++i) {
        const clock::time_point start = clock::now();
        cases.wait();
        EXPECT_GE(clock::now() - start, 2ms);
    }
}

TEST(Selector, TakesOneOtherwiseAtATime) {
    selector cases;
    const std::size_t first = cases.add(otherwise());
    EXPECT_TRUE(mentions(message_of<std::invalid_argument>([&] { cases.add(otherwise()); }),
                         {"otherwise"}));
    cases.remove(first);
    const std::size_t second = cases.add(otherwise());
    EXPECT_EQ(cases.wait(), second);
}

TEST(Selector, WaitsOnTheMostCasesAndRefusesMoreWithNoValueLost) {
    const std::vector<chan<int>> feeds(selector::max_cases);
    selector cases;
    for (const chan<int>& feed : feeds) cases.add(on_recv(feed));

    const chan<boxed> boxes;
    boxed value(7);
    EXPECT_TRUE(mentions(
        message_of<std::length_error>([&] { cases.add(on_send(boxes, std::move(value))); }),
        {"cases"}));
    EXPECT_EQ(value.number(), 7);

    crew waiter;
    waiter.park([&] { EXPECT_EQ(cases.wait(), 54'321U); });
    feeds[54'321].send(1);
    waiter.join();
    EXPECT_FALSE(feeds.back().try_send(1));
}

} // namespace
} // namespace gort::test
