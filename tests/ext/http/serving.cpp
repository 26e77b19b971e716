// Many clients, on real sockets.
#include "client.hpp"
#include "support/support.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

namespace gort::test {
namespace {

/// A loaded machine must not look like a slow client.
http::options patient_options() {
    return {.header_timeout = http::never,
            .idle_timeout = http::never,
            .stall_timeout = http::never,
            .shutdown_timeout = http::never};
}

TEST(HttpServer, ServesBesideAThousandStalledClients) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    if (limit.rlim_max < 2100 || setrlimit(RLIMIT_NOFILE, &limit) != 0)
        GTEST_SKIP() << "too few descriptors";

    std::atomic<int> in_handlers = 0;
    const std::string large = varied_text(16 << 20);
    running_server server(
        [&](http::request& request, http::response& response) {
            ++in_handlers;
            try {
                response.send(request.path() == "/large" ? large : request.body());
            } catch (const http::error& failure) {
                EXPECT_EQ(failure.status(), 400);
            }
            --in_handlers;
        },
        patient_options());
    const std::array<std::string, 3> stalls{"", "GET / HT",
                                            head_of("POST", "/", "Content-Length: 9\r\n")};
    std::vector<net::connection> stalled;
    for (std::size_t i = 0; i < 1000; ++i) {
        send_text(stalled.emplace_back(server.connect()),
                  i < 10 ? get_of("/large") : stalls[i % 3]);
    }
    ASSERT_TRUE(eventually([&] { return in_handlers == 340; }));
    // None of them can time out, so these would hang if they had to wait for one.
    for (int i = 0; i < 100; ++i) {
        const net::connection link = server.connect();
        send_text(link, post_of("prompt"));
        ASSERT_TRUE(read_through(link, "prompt").starts_with("HTTP/1.1 200"));
    }
    stalled.clear();
    EXPECT_TRUE(eventually([&] { return in_handlers == 0; }));
}

TEST(HttpServer, ClientsPastTheLimitTakeTurns) {
    http::options settings = patient_options();
    settings.max_connections = 1;
    running_server server(echo_body, settings);
    net::connection first = server.connect();
    const net::connection second = server.connect();
    send_text(second, post_of("second"));
    EXPECT_TRUE(eventually([&] {
        send_text(first, post_of("first"));
        return read_through(first, "first").contains("Connection: close");
    }));
    std::array<char, 1> byte;
    EXPECT_EQ(error_of(first.read(byte)), net::errc::end_of_stream);
    first = {};
    EXPECT_TRUE(read_through(second, "second").starts_with("HTTP/1.1 200"));
}

TEST(HttpServer, AnswersItsBacklogWhenStopped) {
    const auto door = net::listen(net::tcp, "127.0.0.1:0").value();
    const std::string address = door.local_address().to_string();
    std::atomic<int> busy = 0;
    std::vector<net::connection> links;
    for (int i = 0; i < 50; ++i) {
        send_text(links.emplace_back(net::dial(net::tcp, address).value()),
                  get_of("/", "Connection: close\r\n"));
    }
    const cancel_scope stopped = with_cancel({});
    stopped.cancel();
    const context with_number = with_value(stopped, 7);
    http::options settings = patient_options();
    settings.max_connections = 3;
    const auto answer = [&](http::request& request, http::response& response) {
        EXPECT_LE(++busy, 3);
        EXPECT_TRUE(sleep_for(request.context(), 1ms));
        EXPECT_EQ(*request.context().value<int>(), 7);
        response.send(request.remote_address().to_string());
        --busy;
    };
    EXPECT_TRUE(http::serve(with_number, door, answer, settings));
    for (const net::connection& link : links) {
        EXPECT_EQ(replies_in(read_to_end(link)).at(0).body, link.local_address().to_string());
    }
    EXPECT_EQ(door.native_handle(), -1);
}

TEST(HttpServer, AnswersABacklogThatOutnumbersItsDescriptors) {
    const auto door = net::listen(net::tcp, "127.0.0.1:0").value();
    std::vector<net::connection> links;
    for (int i = 0; i < 60; ++i) {
        send_text(links.emplace_back(net::dial(net::tcp, door.local_address().to_string()).value()),
                  post_of("body"));
        ASSERT_TRUE(links.back().close_write()); // or the server would linger
    }
    const cancel_scope stopped = with_cancel({});
    stopped.cancel();
    http::options settings = patient_options();
    settings.max_connections = 3;

    rlimit usual{};
    ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
    const int first_free = ::fcntl(door.native_handle(), F_DUPFD_CLOEXEC, 0);
    ::close(first_free);
    const rlimit tight{static_cast<rlim_t>(first_free) + 10, usual.rlim_max};
    ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &tight), 0);
    EXPECT_TRUE(http::serve(stopped, door, echo_body, settings));
    ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
    for (const net::connection& link : links) EXPECT_TRUE(read_to_end(link).ends_with("body"));
}

TEST(HttpServer, ClosesItsListenerThoughItIsFull) {
    http::options settings = patient_options();
    settings.max_connections = 1;
    const chan<unit> go_on;
    running_server server(
        [&](http::request& request, http::response& response) {
            static_cast<void>(go_on.recv());
            echo_body(request, response);
        },
        settings);
    const std::array links{server.connect(), server.connect()};
    for (const net::connection& link : links) {
        send_text(link, post_of("body"));
        EXPECT_TRUE(link.close_write());
    }
    EXPECT_TRUE(eventually([&] {
        pollfd queue{server.door().native_handle(), POLLIN, 0};
        return ::poll(&queue, 1, 0) == 0;
    }));
    server.stop();
    EXPECT_TRUE(eventually([&] { return server.door().native_handle() == -1; }));
    go_on.close();
    for (const net::connection& link : links) EXPECT_TRUE(read_to_end(link).ends_with("body"));
    EXPECT_FALSE(server.join());
}

TEST(HttpServer, AShutdownResetsAStreamThatOnlyClosingWouldEnd) {
    running_server server(
        [](http::request& request, http::response& response) {
            EXPECT_TRUE(response.write("part") && response.flush());
            static_cast<void>(request.context().done().recv());
        },
        {.header_timeout = http::never, .shutdown_timeout = 0s});
    const net::connection link = server.connect();
    send_text(link, "GET / HTTP/1.0\r\n\r\n");
    read_through(link, "part");
    server.stop();
    EXPECT_EQ(server.join(), errc::deadline_exceeded);
    std::array<char, 1> byte;
    EXPECT_EQ(error_of(link.read(byte)), std::errc::connection_reset);
}

TEST(HttpServer, NoticesAHangUpBehindAnUnreadBody) {
    std::atomic<bool> noticed = false;
    running_server server(
        [&](http::request& request, http::response& response) {
            const context& asking = request.context();
            EXPECT_TRUE(sleep_for(asking, 20ms));
            EXPECT_TRUE(response.flush());
            static_cast<void>(asking.done().recv());
            noticed = true;
        },
        {.header_timeout = http::never, .shutdown_timeout = 0s});
    const net::connection link = server.connect();
    send_text(link, post_of(varied_text(20'000)));
    read_through(link, "\r\n\r\n");
    link.close();
    EXPECT_TRUE(eventually([&] { return noticed.load(); }));
}

TEST(HttpServer, ARefusalReachesAClientThatIsStillSending) {
    running_server server(echo_body, patient_options());
    const net::connection link = server.connect();
    send_text(link,
              head_of("POST", "/", "Content-Length: 99999999\r\n") + std::string(30'000, 'a'));
    EXPECT_TRUE(read_through(link, "bytes\n").starts_with("HTTP/1.1 413"));
    std::array<char, 1> byte;
    EXPECT_EQ(error_of(link.read(byte)), net::errc::end_of_stream);
}

TEST(HttpServer, ReportsAListenerThatFails) {
    running_server server(echo_body);
    server.door().close();
    EXPECT_EQ(server.join(), errc::closed);
}

TEST(HttpServer, RefusesBadOptions) {
    const auto refusal = [](const http::options& settings,
                            const http::handler& answer = echo_body) {
        return message_of<std::invalid_argument>(
            [&] { static_cast<void>(http::serve({}, net::listener(), answer, settings)); });
    };
    EXPECT_TRUE(mentions(refusal({}, nullptr), {"handler"}));
    EXPECT_TRUE(mentions(refusal({.idle_timeout = 0s}), {"http::never"}));
    EXPECT_TRUE(mentions(refusal({.max_header_size = 0}), {"max_header_size"}));
    EXPECT_TRUE(mentions(refusal({.max_connections = 0}), {"max_connections"}));
    EXPECT_TRUE(mentions(refusal({.stack_size = 1}), {"stack_size"}));
}

} // namespace
} // namespace gort::test
