// Closing a channel.
#include "support/elements.hpp"
#include "support/support.hpp"

namespace gort::test {
namespace {

TEST_FROM_ALL(Close, KeepsTheBuffer) {
    const chan<int> values(3);
    for (int i = 0; i < 3; ++i) values.send(i);
    values.close();
    EXPECT_EQ(values.size(), 3U);
    EXPECT_EQ(values.recv(), 0);
    EXPECT_EQ(values.try_recv(), 1);
    EXPECT_EQ(values.recv(), 2);
    for (int i = 0; i < 3; ++i) {
        EXPECT_FALSE(values.recv());
        EXPECT_EQ(error_of(values.try_recv()), errc::closed);
    }
}

TEST_FROM_ALL(Close, ReleasesEveryReceiver) {
    const chan<int> values;
    crew receivers;
    for (int i = 0; i < 4; ++i) receivers.park([&] { EXPECT_FALSE(values.recv()); });
    values.close();
}

template <class T>
void expect_send_to_fail(const chan<T>& values) {
    T value(7);
    EXPECT_TRUE(mentions(message_of<closed_error>([&] { values.send(std::move(value)); }),
                         {"send", "closed channel"}));
    EXPECT_EQ(error_of(values.try_send(std::move(value))), errc::closed);
    EXPECT_EQ(value.number(), 7);
}

template <class T>
void close_on_parked_senders() {
    const chan<T> values(1);
    values.send(T(1));
    crew senders;
    for (int i = 0; i < 3; ++i) senders.park([&] { expect_send_to_fail(values); });
    values.close();
    senders.join();
    EXPECT_EQ(number_in(values.recv()), 1);
    EXPECT_FALSE(values.recv());
}

TEST_FROM_ALL(Close, ReleasesEverySenderWithItsValue) {
    close_on_parked_senders<word>();
    close_on_parked_senders<bulky>();
    close_on_parked_senders<boxed>();
}

TEST_FROM_ALL(Close, FailsLaterSendsWhetherOrNotThereIsRoom) {
    for (const int capacity : {1, 2}) {
        const chan<word> words(capacity);
        const chan<boxed> boxes(capacity);
        words.send(word(1));
        boxes.send(boxed(1));
        words.close();
        boxes.close();
        expect_send_to_fail(words);
        expect_send_to_fail(boxes);
        EXPECT_EQ(words.size() + boxes.size(), 2U);
    }
}

TEST_FROM_ALL(Close, SecondCloseThrowsAndLosesNothing) {
    const chan<int> values(1);
    values.send(1);
    EXPECT_TRUE(values.try_close());
    EXPECT_FALSE(values.try_close());
    EXPECT_TRUE(mentions(message_of<closed_error>([&] { values.close(); }),
                         {"close of", "closed channel"}));
    EXPECT_EQ(values.recv(), 1);
}

TEST_FROM_ALL(Close, OfNilThrows) {
    const chan<int> nil(nullptr);
    EXPECT_TRUE(mentions(message_of<std::logic_error>([&] { nil.close(); }), {"nil"}));
}

TEST_FROM_ALL(Close, OnlyOneOfSeveralClosersIsFirst) {
    const std::vector<chan<int>> channels(2000);
    std::atomic<std::size_t> firsts = 0;
    crew closers;
    for (int i = 0; i < 4; ++i) {
        closers.start([&] {
            for (const chan<int>& one : channels) firsts += one.try_close() ? 1 : 0;
        });
    }
    closers.join();
    EXPECT_EQ(firsts, channels.size());
}

TEST_FROM_ALL(Close, GuardClosesOnAnyWayOut) {
    const chan<int> values;
    EXPECT_EQ(message_of<std::runtime_error>([&] {
                  const close_guard closing(values);
                  throw std::runtime_error("leaving");
              }),
              "leaving");
    EXPECT_EQ(error_of(values.try_recv()), errc::closed);
    EXPECT_NO_THROW({ const close_guard closing(values); });
    EXPECT_NO_THROW({ const close_guard closing{chan<int>(nullptr)}; });
}

TEST_FROM_ALL(Close, MovedGuardClosesOnlyAtItsNewHome) {
    const chan<int> values;
    std::optional<close_guard> outer;
    {
        close_guard inner(values);
        outer.emplace(std::move(inner));
    }
    EXPECT_EQ(error_of(values.try_recv()), errc::would_block);
    outer.reset();
    EXPECT_EQ(error_of(values.try_recv()), errc::closed);
}

// The channel holds a value, is closed, and is drained, and so is ready all along. A receiver that
// reads "not closed" before the close and "empty" after the drain would say that it is not.
template <class T>
void poll_while_closing_and_draining() {
    for (int round = 0; round < 100; ++round) {
        std::vector<chan<T>> channels;
        for (int i = 0; i < 20; ++i) channels.emplace_back(1).send(T(i));
        crew poller;
        poller.start([&] {
            for (const chan<T>& one : channels) {
                ASSERT_NE(error_of(one.try_recv()), errc::would_block);
            }
        });
        for (const chan<T>& one : channels) {
            one.close();
            one.recv();
        }
    }
}

TEST_FROM_ALL(Close, NeverMakesAReadyChannelLookBlocked) {
    poll_while_closing_and_draining<word>();
    poll_while_closing_and_draining<boxed>();
}

template <class T>
void close_amid_traffic(int capacity, int close_after) {
    const chan<T> values(capacity);
    std::atomic<int> next = 0;
    std::atomic<long> balance = 0; // of the numbers sent and received
    crew parties;
    for (int i = 0; i < 2; ++i) {
        parties.start([&] {
            for (;;) {
                const int number = ++next;
                T value(number);
                try {
                    values.send(std::move(value));
                } catch (const closed_error&) {
                    EXPECT_EQ(value.number(), number);
                    return;
                }
                balance += number;
            }
        });
    }
    for (int i = 0; i < 2; ++i) {
        parties.start([&] {
            for (const T& value : values) {
                balance -= value.number();
                if (value.number() == close_after) values.close();
            }
        });
    }
    parties.join();
    EXPECT_EQ(balance, 0);
}

TEST_FROM_ALL(Close, AmidTrafficInventsAndLosesNothing) {
    for (int round = 0; round < 30; ++round) {
        close_amid_traffic<word>(round % 3, round + 1);
        close_amid_traffic<bulky>(round % 3, round + 1);
        close_amid_traffic<boxed>(round % 3, round + 1);
    }
}

} // namespace
} // namespace gort::test
