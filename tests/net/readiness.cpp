// Waiting on descriptors that gort does not own.
#include "sockets.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

namespace gort::test {
namespace {

/// Two connected sockets that gort knows nothing of.
struct foreign_pair {
    foreign_pair() {
        std::array<int, 2> ends{};
        EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
        near = ends[0];
        far = ends[1];
    }
    ~foreign_pair() {
        close(near);
        close(far);
    }

    int near;
    int far;
};

bool put(int descriptor) {
    const std::array<char, 4096> bytes{};
    return write(descriptor, bytes.data(), bytes.size()) > 0;
}

void drain(int descriptor) {
    std::array<char, 4096> bytes{};
    while (read(descriptor, bytes.data(), bytes.size()) > 0) {
    }
}

// Each round's descriptors have the numbers of the last, which gort never saw closed.
TEST_FROM_ALL(Readiness, WakesAllWhoWaitAndNeedsNoDraining) {
    for (int round = 0; round < 3; ++round) {
        const foreign_pair ends;
        crew partners;
        for (int i = 0; i < 3; ++i) partners.park([&] { must(net::wait_readable(ends.near)); });
        put(ends.far);
        partners.join();
        must(net::wait_readable(ends.near));
    }
}

TEST_FROM_ALL(Readiness, EventOnOneSideLeavesTheOtherArmed) {
    const foreign_pair ends;
    while (put(ends.near)) {
    }
    crew reading;
    crew writing;
    reading.park([&] { must(net::wait_readable(ends.near)); });
    writing.park([&] { must(net::wait_writable(ends.near)); });
    put(ends.far);
    reading.join();
    drain(ends.far);
}

TEST_FROM_ALL(Readiness, EndsWithAContextOrAHangUp) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const cancel_scope brief = with_timeout({}, 2ms);
    EXPECT_EQ(code_of(net::wait_readable(brief, ends[0])), errc::deadline_exceeded);
    crew partners;
    partners.park([&] { must(net::wait_readable(ends[0])); });
    close(ends[1]);
    partners.join();
    EXPECT_EQ(fcntl(ends[0], F_GETFL) & O_NONBLOCK, 0);
    close(ends[0]);
}

TEST(Readiness, FileIsReadyAndBadDescriptorIsAnError) {
    const int file = memfd_create("file", 0);
    must(net::wait_readable(file));
    close(file);
    constexpr int unused = 1 << 30;
    EXPECT_EQ(code_of(net::wait_readable(unused)), std::errc::bad_file_descriptor);
    EXPECT_EQ(code_of(net::wait_writable(-1)), std::errc::bad_file_descriptor);
    EXPECT_EQ(select(net::on_readable(unused, code_of<void, std::error_code>)),
              std::errc::bad_file_descriptor);
    EXPECT_EQ(select(net::on_readable(-1), net::on_readable(net::connection()), otherwise()), 2U);
}

TEST_FROM_ALL(Readiness, IsACaseBesideChannelsAndTimeouts) {
    const foreign_pair ends;
    const chan<int> values;
    const auto choose = [&](interval patience) {
        return select(net::on_readable(ends.near), on_recv(values), on_timeout(patience));
    };
    EXPECT_EQ(choose(1ms), 2U);
    EXPECT_EQ(select(net::on_readable(ends.near), otherwise()), 1U);
    EXPECT_EQ(select(net::on_readable(ends.near), net::on_writable(ends.near), otherwise()), 1U);

    crew partners;
    partners.park([&] { EXPECT_EQ(choose(1h), 1U); });
    values.send(1);
    partners.join();
    partners.park([&] { EXPECT_EQ(choose(1h), 0U); });
    put(ends.far);
}

TEST_FROM_ALL(Readiness, SelectorReusesItsCases) {
    const std::array<foreign_pair, 3> pairs;
    selector inputs;
    for (const foreign_pair& ends : pairs) {
        inputs.add(net::on_readable(ends.near, [&] { drain(ends.near); }));
    }
    for (const std::size_t index : {2U, 0U, 2U, 1U}) {
        crew partners;
        partners.park([&] { EXPECT_EQ(inputs.wait(), index); });
        put(pairs.at(index).far);
    }
}

TEST_FROM_ALL(Readiness, WatchesGortsOwnSocketsUntilTheyClose) {
    const link ends = tcp_link();
    const auto watch = [&] {
        return select(net::on_readable(ends.far, code_of<void, std::error_code>));
    };
    for (int round = 0; round < 2; ++round) {
        crew partners;
        partners.park([&] {
            EXPECT_FALSE(watch());
            EXPECT_EQ(read_text(ends.far), "seen");
        });
        must(ends.near.write("seen"));
        partners.join();
        partners.park([&] { EXPECT_EQ(read_text(ends.far), "plain"); });
        must(ends.near.write("plain"));
    }
    crew partners;
    partners.park([&] { EXPECT_EQ(watch(), errc::closed); });
    ends.far.close();
}

} // namespace
} // namespace gort::test
