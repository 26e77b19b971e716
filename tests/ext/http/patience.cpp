// Timeouts, the request's context and shutting down, on the virtual clock and with the defaults.
#include "client.hpp"
#include "support/support.hpp"

namespace gort::test {
namespace {

struct stopwatch {
    clock::time_point start = clock::now();
    [[nodiscard]] std::int64_t millis() const { return (clock::now() - start) / 1ms; }
};

/// Sends `piece` every `period`, `count` times or until the server hangs up. Returns the output,
/// and the time at which it began.
std::pair<std::string, std::int64_t> drip(const std::string& first, const std::string& piece,
                                          clock::duration period, int count) {
    running_server server(echo_body);
    const net::connection link = server.connect();
    const stopwatch watch;
    send_text(link, first);
    wait_group sender;
    sender.go([&] {
        for (int i = 0; i < count; ++i) {
            sleep_for(period);
            if (!link.write(piece)) return;
        }
    });
    const std::string status = read_through(link, "\r\n");
    const std::int64_t when = watch.millis();
    link.close();
    return {status, when};
}

using outcome_at = std::pair<std::string, std::int64_t>;

TEST_SIMULATED(HttpPatience, ASlowHeadIsGivenUpOn) {
    EXPECT_EQ(drip("", "", 1s, 0), outcome_at("", 10'000));
    EXPECT_EQ(drip("", "\r\n", 3s, 9), outcome_at("", 10'000));
    EXPECT_EQ(drip("GET /", "a", 3s, 9), outcome_at("HTTP/1.1 408 Request Timeout\r\n", 10'000));
}

TEST(HttpPatience, ABodyMustKeepMoving) {
    simulate([] {
        const std::string head = head_of("POST", "/", "Content-Length: 81920\r\n");
        EXPECT_EQ(drip(head, "a", 7s, 9), outcome_at("HTTP/1.1 408 Request Timeout\r\n", 30'000));
        EXPECT_EQ(drip(head, varied_text(16384), 29s, 5),
                  outcome_at("HTTP/1.1 200 OK\r\n", 145'000));
    });
}

TEST_SIMULATED(HttpPatience, AnIdleConnectionIsKeptForAMinute) {
    running_server server(echo_body);
    const net::connection link = server.connect();
    for (int i = 0; i < 2; ++i) {
        sleep_for(i * 59s);
        send_text(link, "GET / HTTP/1.1\r\n");
        sleep_for(9s);
        send_text(link, "Host: h\r\n\r\n");
        EXPECT_TRUE(read_through(link, "\r\n\r\n").starts_with("HTTP/1.1 200"));
    }
    const stopwatch watch;
    EXPECT_EQ(read_to_end(link), "");
    EXPECT_EQ(watch.millis(), 60'000);
}

TEST(HttpPatience, AReaderMustKeepMoving) {
    const auto sends_all = [](std::size_t bytes_every_20s) {
        return simulate([=] {
            const chan<bool> sent(1);
            running_server server([&](http::request& request, http::response& response) {
                const bool whole = response.send(varied_text(300'000));
                EXPECT_EQ(!request.context().err(), whole);
                sent.send(whole);
            });
            const net::connection link = server.connect();
            send_text(link, get_of("/"));
            for (std::string room(bytes_every_20s, ' ');
                 sent.size() == 0 && link.read_exactly(room);)
                sleep_for(20s);
            return sent.recv();
        });
    };
    EXPECT_EQ(sends_all(20'000), true);
    EXPECT_EQ(sends_all(2'000), false);
}

TEST_SIMULATED(HttpPatience, AHandlerMayTakeAsLongAsItLikes) {
    running_server server([](http::request& request, http::response& response) {
        EXPECT_TRUE(sleep_for(request.context(), 1h));
        EXPECT_TRUE(response.write(request.body()) && response.flush());
        EXPECT_TRUE(sleep_for(request.context(), 1h));
    });
    const net::connection link = server.connect();
    send_text(link, head_of("POST", "/", "Content-Length: 1\r\n"));
    sleep_for(1s); // so that these are read ahead
    send_text(link, "a" + post_of("b"));
    const std::vector<reply> got = replies_in(read_to_end(link));
    ASSERT_EQ(got.size(), 2U);
    EXPECT_EQ(got[0].body + got[1].body, "ab");
}

TEST_SIMULATED(HttpPatience, TheContextEnds) {
    context kept;
    const chan<std::error_code> endings(1);
    running_server server(
        [&](http::request& request, http::response& response) {
            if (request.path() == "/late") sleep_for(1s);
            kept = request.context();
            if (request.body() == "wait") endings.send(error_of(sleep_for(kept, 1h)));
            response.send("done");
        },
        {.handler_timeout = 5s});
    const net::connection link = server.connect();
    send_text(link, get_of("/"));
    read_through(link, "done");
    wait_until_blocked();
    EXPECT_EQ(kept.err(), errc::cancelled);

    const stopwatch watch;
    send_text(link, post_of("wait", "/late"));
    EXPECT_EQ(endings.recv(), errc::deadline_exceeded);
    EXPECT_EQ(watch.millis(), 5000);
    read_through(link, "done");

    send_text(link, head_of("POST", "/", "Content-Length: 4\r\n"));
    sleep_for(1s);
    send_text(link, "wait");
    sleep_for(1s);
    link.close();
    EXPECT_EQ(endings.recv(), errc::cancelled);
    EXPECT_EQ(watch.millis(), 7000);
}

TEST_SIMULATED(HttpShutdown, FinishesWhatIsInFlight) {
    running_server server([](http::request& request, http::response& response) {
        EXPECT_TRUE(sleep_for(request.context(), 5s));
        echo_body(request, response);
    });
    // Each has sent this much of its request when the server is stopped.
    const std::string whole = post_of("body");
    wait_group clients;
    for (const std::size_t early :
         {std::size_t{0}, std::size_t{5}, whole.size() - 2, whole.size()}) {
        clients.go([&, early, link = server.connect()] {
            send_text(link, whole.substr(0, early));
            sleep_for(early == 0 ? 1400ms : 4s);
            send_text(link, whole.substr(early));
            const reply got = replies_in(read_to_end(link)).at(0);
            EXPECT_EQ(got.body, "body");
            EXPECT_TRUE(got.closes);
        });
    }
    const net::connection idle = server.connect();
    sleep_for(1s);
    const stopwatch watch;
    server.stop();
    EXPECT_EQ(read_to_end(idle), "");
    EXPECT_EQ(watch.millis(), 500);
    EXPECT_FALSE(server.join());
}

TEST_SIMULATED(HttpShutdown, GivesUpInTheEnd) {
    running_server server([](http::request& request, http::response&) {
        EXPECT_EQ(error_of(sleep_for(request.context(), 1h)), errc::cancelled);
    });
    const net::connection link = server.connect();
    send_text(link, get_of("/"));
    const stopwatch watch;
    server.stop();
    EXPECT_EQ(server.join(), errc::deadline_exceeded);
    EXPECT_EQ(watch.millis(), 30'000);
    EXPECT_EQ(read_to_end(link), "");
}

TEST_SIMULATED(HttpShutdown, ClosingAnIdleConnectionIsNoFailure) {
    running_server server(echo_body, {.shutdown_timeout = 0s});
    const net::connection idle = server.connect();
    server.stop();
    EXPECT_FALSE(server.join());
}

} // namespace
} // namespace gort::test
