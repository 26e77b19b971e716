// Closes, cancellations and deadlines fall on busy connections, whose numbers are reused at once.
// Each connection carries bytes of one value, so that a call that reached another would show.
#include "sockets.hpp"

#include <random>

namespace gort::test {
namespace {

void expect_fair_ending(std::error_code code) {
    const bool fair = code.category() == error_category() || code == net::errc::end_of_stream ||
                      code == std::errc::connection_reset || code == std::errc::broken_pipe;
    EXPECT_TRUE(fair) << code.message();
}

void write_until_stopped(const context& ctx, const net::connection& to, const std::string& bytes) {
    for (int i = 0; i < 50; ++i) {
        if (const auto sent = to.write(ctx, bytes); !sent) return expect_fair_ending(sent.error());
    }
}

void read_until_stopped(const context& ctx, const net::connection& from, char mark, bool selects) {
    for (std::array<char, 4096> bytes{};;) {
        if (selects) select(net::on_readable(from), on_done(ctx), on_timeout(300us));
        const result<std::size_t> size = from.read(ctx, bytes);
        if (!size) return expect_fair_ending(size.error());
        ASSERT_EQ(std::string_view(bytes.data(), *size).find_first_not_of(mark), std::string::npos);
    }
}

/// Every round must end by its one disturbance alone: a lost wake-up hangs it.
void play_round(const link& ends, char mark, std::minstd_rand& random) {
    const auto moment = [&] { return std::chrono::microseconds(random() % 300); };
    const std::string bytes(1 + (random() % 3 == 0 ? random() % 50'000 : random() % 100), mark);
    const cancel_scope scope = with_cancel({});
    wait_group calls;
    for (int i = 0; i < 2; ++i) {
        calls.go(write_until_stopped, context(scope), ends.near, std::cref(bytes));
        calls.go(read_until_stopped, context(scope), ends.far, mark, random() % 4 == 0);
    }
    sleep_for(moment());
    switch (random() % 5) {
    case 0:
        scope.cancel();
        break;
    case 1:
        ends.near.set_deadline(clock::now() + moment());
        ends.far.set_deadline(clock::now() + moment());
        break;
    case 2:
        calls.go([&] { ends.near.close(); });
        ends.near.close();
        break;
    case 3:
        ends.far.close();
        break;
    default:
        must(ends.near.close_write());
    }
}

TEST_FROM_ALL(Stress, LeavesNoDescriptorOrGoroutine) {
    listen_on_loopback(); // the poller's own descriptors stay
    const std::size_t before = open_descriptors();
    crew players;
    for (char mark = 'a'; mark < 'g'; ++mark) {
        players.start([mark] {
            std::minstd_rand random(static_cast<unsigned char>(mark));
            const net::listener door = listen_on_loopback();
            for (int round = 0; round < 100; ++round) {
                link ends;
                if (round % 2 == 0) {
                    ends = {dial_to(door), must(door.accept())};
                } else {
                    std::tie(ends.near, ends.far) = must(net::connected_pair());
                }
                play_round(ends, mark, random);
            }
        });
    }
    players.join();
    EXPECT_TRUE(eventually([&] { return open_descriptors() == before; }));
}

} // namespace
} // namespace gort::test
