// Sending and receiving on one channel.
#include "support/support.hpp"

#include <limits>
#include <unordered_set>

namespace gort::test {
namespace {

TEST_FROM_ALL(Channel, ServesParkedSendersOldestFirst) {
    const chan<int> values;
    crew senders;
    for (int i = 0; i < 5; ++i) senders.park([&, i] { values.send(i); });
    for (int i = 0; i < 5; ++i) EXPECT_EQ(values.recv(), i);
}

TEST_FROM_ALL(Channel, ServesParkedReceiversOldestFirst) {
    for (const int capacity : {0, 2}) {
        const chan<int> values(capacity);
        crew receivers;
        for (int i = 0; i < 5; ++i) receivers.park([&, i] { EXPECT_EQ(values.recv(), i); });
        for (int i = 0; i < 5; ++i) values.send(i);
    }
}

TEST_FROM_ALL(Channel, NewSenderDoesNotOvertakeParkedOne) {
    const chan<int> values(1);
    values.send(0);
    crew sender;
    sender.park([&] { values.send(1); });
    EXPECT_EQ(values.recv(), 0);
    EXPECT_EQ(error_of(values.try_send(2)), errc::would_block);
    EXPECT_EQ(values.recv(), 1);
}

TEST_FROM_ALL(Channel, WokenReceiverAlreadyOwnsItsValue) {
    const chan<int> values(1);
    crew receiver;
    receiver.park([&] { EXPECT_EQ(values.recv(), 7); });
    values.send(7);
    EXPECT_EQ(values.size(), 0U);
    EXPECT_EQ(error_of(values.try_recv()), errc::would_block);
}

TEST_FROM_ALL(Channel, ReceiveRefillsFullBufferFromParkedSender) {
    const chan<int> values(2);
    values.send(0);
    values.send(1);
    crew senders;
    for (int i = 2; i < 4; ++i) senders.park([&, i] { values.send(i); });
    for (int i = 0; i < 2; ++i) {
        EXPECT_EQ(values.recv(), i);
        EXPECT_EQ(values.size(), 2U);
    }
    senders.join();
    EXPECT_EQ(values.recv(), 2);
    EXPECT_EQ(values.recv(), 3);
}

TEST_FROM_ALL(Channel, HoldsExactlyItsCapacity) {
    for (const int capacity : {0, 1, 2, 3, 64, 1000}) {
        const chan<int> values(capacity);
        EXPECT_EQ(values.capacity(), static_cast<std::size_t>(capacity));
        for (int i = 0; i < capacity; ++i) ASSERT_TRUE(values.try_send(i));
        EXPECT_EQ(values.size(), values.capacity());
        EXPECT_EQ(error_of(values.try_send(-1)), errc::would_block);
        for (int i = 0; i < capacity; ++i) ASSERT_EQ(values.try_recv(), i);
        EXPECT_EQ(error_of(values.try_recv()), errc::would_block);
    }
}

TEST_FROM_ALL(Channel, NonBlockingOperationsNeverPairUp) {
    const chan<int> values;
    crew sender;
    sender.start([&] {
        for (int i = 0; i < 20'000; ++i) ASSERT_FALSE(values.try_send(i));
    });
    for (int i = 0; i < 20'000; ++i) ASSERT_FALSE(values.try_recv());
}

TEST_FROM_ALL(Channel, NonBlockingOperationsPairWithParkedPartner) {
    const chan<int> values;
    crew partners;
    partners.park([&] { values.send(1); });
    EXPECT_EQ(values.try_recv(), 1);
    partners.park([&] { EXPECT_EQ(values.recv(), 2); });
    EXPECT_TRUE(values.try_send(2));
}

TEST_FROM_ALL(Channel, NilIsNeverReady) {
    const chan<int> nil(nullptr);
    EXPECT_EQ(error_of(nil.try_send(1)), errc::would_block);
    EXPECT_EQ(error_of(nil.try_recv()), errc::would_block);
    EXPECT_EQ(nil.size(), 0U);
    EXPECT_EQ(nil.capacity(), 0U);
}

TEST_FROM_ALL(Channel, OneDirectionHandlesShareTheChannel) {
    const chan<int> both(1);
    const send_chan<int> out = both;
    const recv_chan<int> in = both;
    crew sender;
    sender.start([out] {
        const close_guard closing(out);
        for (int i = 0; i < 4; ++i) out.send(i);
    });
    std::vector<int> seen;
    for (const int value : in) seen.push_back(value);
    EXPECT_EQ(seen, (std::vector{0, 1, 2, 3}));
}

TEST_FROM_ALL(Channel, LeavingRangeForTakesNoFurtherValue) {
    const chan<int> values(3);
    for (int i = 0; i < 3; ++i) values.send(i);
    for (const int value : values) {
        if (value == 1) break;
    }
    EXPECT_EQ(values.try_recv(), 2);
}

TEST_FROM_ALL(Channel, MayBeDestroyedAsSoonAsTheReceiveReturns) {
    const chan<const chan<int>*> requests;
    crew server;
    server.start([&] {
        int count = 0;
        for (const chan<int>* reply : requests) reply->send(count++);
    });
    const close_guard closing(requests);
    for (int i = 0; i < 1000; ++i) {
        const chan<int> reply(i % 2); // the only handle
        requests.send(&reply);
        ASSERT_EQ(reply.recv(), i);
    }
}

TEST(Channel, HandlesCompareAndHashByIdentity) {
    const chan<int> first;
    const chan<int> second;
    const recv_chan<int> view = first;
    EXPECT_TRUE(first && first == view && first != second && first != nullptr);
    EXPECT_TRUE(send_chan<int>() == nullptr && !recv_chan<int>());
    EXPECT_EQ((std::unordered_set{first, second, first}).size(), 2U);
}

TEST(Channel, RejectsImpossibleCapacity) {
    constexpr std::size_t most = std::numeric_limits<std::size_t>::max();
    EXPECT_TRUE(mentions(message_of<std::invalid_argument>([] { const chan<int> values(-3); }),
                         {"capacity", "-3"}));
    // The size in bytes overflows, wraps to zero, and is merely more than any address space.
    for (const std::size_t capacity : {most, (most / 8) + 1, std::size_t{1} << 58}) {
        EXPECT_TRUE(
            mentions(message_of<std::length_error>([&] { const chan<double> values(capacity); }),
                     {"capacity", std::to_string(capacity)}));
    }
}

TEST(Channel, EmptyElementsNeedNoStorage) {
    constexpr std::size_t capacity = std::size_t{1} << 60;
    const chan<unit> signals(capacity);
    EXPECT_EQ(signals.capacity(), capacity);
    for (int i = 0; i < 1000; ++i) signals.send({});
    EXPECT_TRUE(signals.recv());
    EXPECT_EQ(signals.size(), 999U);
}

TEST(Channel, ErrorCodesHaveMessagesAndStandardEquivalents) {
    EXPECT_TRUE(mentions(make_error_code(errc::closed).message(), {"closed"}));
    EXPECT_EQ(make_error_code(errc::would_block), std::errc::operation_would_block);
    EXPECT_EQ(make_error_code(errc::cancelled), std::errc::operation_canceled);
    EXPECT_EQ(make_error_code(errc::deadline_exceeded), std::errc::timed_out);
}

} // namespace
} // namespace gort::test
