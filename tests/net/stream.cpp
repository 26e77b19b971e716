// Reading, writing, deadlines, cancelling and closing.
#include "sockets.hpp"

#include <sys/socket.h>

namespace gort::test {
namespace {

constexpr auto no_deadline = clock::time_point::max();

std::string read_all(const net::connection& from, std::size_t size) {
    std::string bytes(size, '\0');
    must(from.read_exactly(bytes));
    return bytes;
}

TEST_FROM_ALL(Stream, ReadReturnsAsSoonAsItHasBytes) {
    with_each_stream([](const link& ends) {
        for (int round = 0; round < 3; ++round) {
            crew partners;
            partners.park([&] { EXPECT_EQ(read_text(ends.far), "hello"); });
            must(ends.near.write("hello"));
        }
    });
}

TEST_FROM_ALL(Stream, WriteGoesOnUntilAllIsOut) {
    with_each_stream([](const link& ends) {
        crew partners;
        partners.park([&] { must(ends.near.write(flood())); });
        EXPECT_TRUE(read_all(ends.far, flood().size()) == flood());
    });
}

TEST_FROM_ALL(Stream, VectoredWriteTakesMorePiecesThanTheKernel) {
    with_each_stream([](const link& ends) {
        std::vector<net::const_buffer> pieces(1100); // these are empty
        for (std::string_view rest = flood(); !rest.empty();) {
            pieces.emplace_back(rest.substr(0, pieces.size() % 1000));
            rest.remove_prefix(pieces.back().size());
        }
        crew partners;
        partners.start([&] { must(ends.near.write_vectored(pieces)); });
        EXPECT_TRUE(read_all(ends.far, flood().size()) == flood());
        must(ends.near.write_vectored({}));
    });
}

TEST_FROM_ALL(Stream, WritesNeverMixAndReadingIsIndependent) {
    with_each_stream([](const link& ends) {
        constexpr std::size_t size = 700'000;
        crew partners;
        for (const char letter : {'a', 'b', 'c'}) {
            partners.park([&, letter] { must(ends.near.write(std::string(size, letter))); });
        }
        must(ends.far.write("meanwhile"));
        EXPECT_EQ(read_text(ends.near), "meanwhile");
        for (const char letter : {'a', 'b', 'c'}) {
            EXPECT_TRUE(read_all(ends.far, size) == std::string(size, letter));
        }
    });
}

TEST_FROM_ALL(Stream, HalfCloseEndsOneDirection) {
    with_each_stream([](const link& ends) {
        must(ends.near.write("abc"));
        must(ends.near.close_write());
        std::array<char, 5> bytes{};
        const net::transfer_result partial = ends.far.read_exactly(bytes);
        EXPECT_EQ(code_of(partial), net::errc::truncated);
        EXPECT_EQ(partial.error().transferred(), 3U);
        EXPECT_EQ(code_of(ends.far.read_exactly(bytes)), net::errc::end_of_stream);
        must(ends.far.write("answer"));
        EXPECT_EQ(read_text(ends.near), "answer");
    });
}

// A short read is taken to have drained the socket, and the one event has been used up by then.
TEST_FROM_ALL(Stream, HangUpThatComesWithTheDataIsNotLost) {
    for (int round = 0; round < 20; ++round) {
        const link ends = tcp_link();
        crew partners;
        partners.park([&] {
            EXPECT_EQ(read_text(ends.far), "last");
            EXPECT_EQ(read_text(ends.far), "[end of stream]");
        });
        ASSERT_EQ(send(ends.near.native_handle(), "last", 4, MSG_MORE), 4);
        ends.near.close();
    }
}

// The kernel stops a read at the urgent mark, with more bytes behind it.
TEST_FROM_ALL(Stream, UrgentDataDoesNotStallAReader) {
    const link ends = tcp_link();
    crew partners;
    partners.park([&] { EXPECT_EQ(read_text(ends.far), "x"); });
    must(ends.near.write("x"));
    partners.join();

    must(ends.near.write("ab"));
    ASSERT_EQ(send(ends.near.native_handle(), "!", 1, MSG_OOB), 1);
    must(ends.near.write("cd"));
    sleep_for(2ms); // so that the events are over
    EXPECT_EQ(read_all(ends.far, 4), "abcd");
}

// A reader that is used to waiting for replies does not try first, if others want to run. Here a
// reply sometimes is there, with its event used up; and the others either go on or end at once.
TEST(Stream, ReplyThatCameEarlyIsNotMissed) {
    for (const bool others_go_on : {true, false}) {
        run([others_go_on] {
            with_each_stream([others_go_on](const link& ends) {
                std::atomic<bool> finished = false;
                crew partners;
                partners.start([&] {
                    for (int round = 0; round < 30; ++round) {
                        EXPECT_EQ(read_all(ends.far, 1), "1");
                        must(ends.far.write("ab"));
                        EXPECT_EQ(read_all(ends.far, 1), "2");
                    }
                });
                for (int i = 0; others_go_on && i < 2 * procs(); ++i) {
                    partners.start([&] {
                        while (!finished) yield();
                    });
                }
                for (int round = 0; round < 30; ++round) {
                    must(ends.near.write("1"));
                    EXPECT_EQ(read_all(ends.near, 1), "a");
                    must(ends.near.write("2"));
                    partners.start([] {});
                    EXPECT_EQ(read_all(ends.near, 1), "b");
                }
                finished = true;
            });
        });
    }
}

TEST_FROM_ALL(Stream, WritingToAClosedPeerIsAnErrorAndNoSignal) {
    with_each_stream([](const link& ends) {
        crew partners;
        partners.park([&] {
            const net::transfer_result sent = ends.near.write(flood());
            ASSERT_FALSE(sent);
            EXPECT_GT(sent.error().transferred(), 0U);
        });
        ends.far.close();
        partners.join();
        const std::array<net::const_buffer, 2> pieces{"a", "b"};
        EXPECT_EQ(code_of(ends.near.write_vectored(pieces)), std::errc::broken_pipe);
        EXPECT_EQ(code_of(ends.near.write("a")), std::errc::broken_pipe);
    });
}

TEST_FROM_ALL(Stream, ResetReachesAWaitingReader) {
    const link ends = tcp_link();
    std::array<char, 1> byte{};
    crew partners;
    partners.park([&] { EXPECT_EQ(code_of(ends.near.read(byte)), std::errc::connection_reset); });
    must(ends.far.set_linger(0s));
    ends.far.close();
}

TEST_FROM_ALL(Deadline, FailsCallsEvenIfDataWaitsUntilItIsMoved) {
    with_each_stream([](const link& ends) {
        must(ends.near.write("kept"));
        ends.far.set_read_deadline(clock::now());
        EXPECT_EQ(read_text(ends.far), "[deadline exceeded]");
        EXPECT_EQ(ends.far.read({nullptr, 0}), 0U);
        must(ends.far.write("the other side is apart"));
        ends.far.set_deadline(clock::time_point::min());
        EXPECT_EQ(code_of(ends.far.write("x")), errc::deadline_exceeded);
        ends.far.set_deadline(no_deadline);
        EXPECT_EQ(read_text(ends.far), "kept");
    });
}

TEST_FROM_ALL(Deadline, EndsAWriteWhichSaysHowMuchWentOut) {
    with_each_stream([](const link& ends) {
        const auto deadline = clock::now() + 10ms;
        ends.near.set_write_deadline(deadline);
        const net::transfer_result sent = ends.near.write(flood());
        ASSERT_EQ(code_of(sent), std::errc::timed_out);
        EXPECT_GE(clock::now(), deadline);

        ends.near.set_write_deadline(no_deadline);
        const auto rest = net::const_buffer(flood()).after(sent.error().transferred());
        crew partners;
        partners.start([&] { must(ends.near.write(rest)); });
        EXPECT_TRUE(read_all(ends.far, flood().size()) == flood());
    });
}

TEST_FROM_ALL(Deadline, ReachesCallsThatWaitOrQueue) {
    const link ends = tcp_link();
    for (const auto delay : {-1ms, 5ms}) {
        ends.far.set_read_deadline(clock::now() + 1h);
        crew partners;
        for (int i = 0; i < 3; ++i) {
            partners.park([&] { EXPECT_EQ(read_text(ends.far), "[deadline exceeded]"); });
        }
        ends.far.set_read_deadline(clock::now() + delay);
    }
}

TEST_FROM_ALL(Deadline, OnceExtendedHasNoEffect) {
    const link ends = tcp_link();
    std::string got;
    crew partners;
    partners.park([&] { got = read_text(ends.far); });
    const auto first = clock::now() + 20ms;
    ends.far.set_read_deadline(first);
    partners.settle();
    ends.far.set_read_deadline(no_deadline);
    const bool in_time = clock::now() < first;
    sleep_until(first + 5ms);
    must(ends.near.write("late"));
    partners.join();
    EXPECT_TRUE(got == "late" || !in_time) << got;
}

TEST_FROM_ALL(Cancel, EndsOnlyItsOwnCallAndLeavesTheSocketUsable) {
    with_each_stream([](const link& ends) {
        const cancel_scope holder = with_cancel({});
        const cancel_scope queued = with_cancel({});
        crew cancelled;
        crew patient;
        cancelled.park([&] { EXPECT_EQ(read_text(ends.far, holder), "[cancelled]"); });
        cancelled.park([&] { EXPECT_EQ(read_text(ends.far, queued), "[cancelled]"); });
        patient.park([&] { EXPECT_EQ(read_text(ends.far), "next"); });
        queued.cancel();
        holder.cancel();
        cancelled.join();
        must(ends.near.write("next"));
    });
}

TEST_FROM_ALL(Cancel, ReportsWhatWasDone) {
    with_each_stream([](const link& ends) {
        const cancel_scope scope = with_cancel({});
        std::size_t sent = 0;
        std::array<char, 8> bytes{};
        must(ends.far.write("abc"));
        crew partners;
        partners.park([&] { sent = ends.near.write(scope, flood()).error().transferred(); });
        partners.park([&] {
            EXPECT_EQ(ends.near.read_exactly(scope, bytes).error().message(),
                      "cancelled after 3 bytes");
        });
        scope.cancel();
        partners.join();
        ends.near.close();
        EXPECT_TRUE(read_all(ends.far, sent) == flood().substr(0, sent));
        EXPECT_EQ(read_text(ends.far), "[end of stream]");
    });
}

TEST_FROM_ALL(Close, WakesEveryCallAndOutranksADeadline) {
    with_each_stream([](const link& ends) {
        crew partners;
        for (int i = 0; i < 2; ++i) {
            partners.park([&] { EXPECT_EQ(read_text(ends.near), "[closed]"); });
            partners.park([&] { EXPECT_EQ(code_of(ends.near.write(flood())), errc::closed); });
        }
        const std::size_t others = open_descriptors() - (ends.near.native_handle() >= 0 ? 1 : 0);
        EXPECT_TRUE(ends.near.close());
        EXPECT_EQ(open_descriptors(), others);

        ends.far.set_deadline(clock::now());
        EXPECT_TRUE(ends.far.close());
        for (const net::connection& dead : {ends.far, net::connection()}) {
            EXPECT_EQ(read_text(dead), "[closed]");
            EXPECT_EQ(code_of(dead.write("")), errc::closed);
            EXPECT_EQ(code_of(dead.set_no_delay(true)), errc::closed);
            EXPECT_FALSE(dead.set_deadline(no_deadline));
            EXPECT_FALSE(dead.close());
            EXPECT_EQ(dead.native_handle(), -1);
        }
    });
}

TEST_FROM_ALL(Close, ComesWithTheLastHandle) {
    link ends = tcp_link();
    net::connection copy = ends.near;
    ends.near = {};
    must(copy.write("open"));
    copy = {};
    EXPECT_EQ(read_text(ends.far), "open");
    EXPECT_EQ(read_text(ends.far), "[end of stream]");
}

// The duplicate keeps the old registration alive, under the number that the new socket gets.
TEST_FROM_ALL(Close, LeavesNothingForTheNextSocketOfThatNumber) {
    const auto old = must(net::connected_pair());
    const int number = old.first.native_handle();
    const net::connection duplicate = must(net::connection::adopt(dup(number)));
    old.first.set_deadline(clock::now() + 2ms);
    EXPECT_EQ(read_text(old.first), "[deadline exceeded]");
    old.first.close();

    const auto fresh = must(net::connected_pair());
    crew partners;
    partners.park([&] { EXPECT_EQ(read_text(fresh.first), "new"); });
    must(old.second.write("old"));
    old.second.close();
    EXPECT_EQ(read_text(duplicate), "old");
    must(fresh.second.write("new"));
}

} // namespace
} // namespace gort::test
