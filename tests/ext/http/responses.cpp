// How responses are framed, and what becomes of a handler's mistakes.
#include "client.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

#include <ctime>

namespace gort::test {
namespace {

using responder = std::function<void(http::response&)>;

http::handler answering(responder respond) {
    return [respond = std::move(respond)](http::request&, http::response& response) {
        respond(response);
    };
}

void stream_two_parts(http::response& response) {
    if (response.write("one") && response.flush()) response.send("two");
}

constexpr const char* plain_type = "Content-Type: text/plain; charset=utf-8\r\n";

std::string ok_with(const std::string& rest) {
    return "HTTP/1.1 200 OK\r\n" + (plain_type + rest);
}

TEST(HttpResponse, HasTheHeadersThatWereSet) {
    const auto respond = answering([](http::response& response) {
        response.set_status(201).set_header("A", "1").add_header("a", "2").set_header("AB", "3");
        response.set_header("a", "4\t5").add_header("AB", "6").set_header("content-type", "x/y");
        response.send("hi");
    });
    EXPECT_EQ(converse(respond, get_of("/")),
              "HTTP/1.1 201 Created\r\nAB: 3\r\na: 4\t5\r\nAB: 6\r\ncontent-type: x/y\r\n"
              "Content-Length: 2\r\n\r\nhi");
    EXPECT_EQ(converse(answering([](http::response&) {}), get_of("/")),
              "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
}

TEST(HttpResponse, IsDatedWhateverTheZone) {
    in_fresh_process([] {
        set_environment("TZ", "right/Asia/Tokyo"); // which counts leap seconds
        running_server server(echo_body);
        const net::connection link = server.connect();
        const std::time_t before = std::time(nullptr);
        send_text(link, get_of("/"));
        read_through(link, "Date: ");
        const std::string date = read_through(link, "\r\n");

        set_environment("TZ", "UTC0");
        tzset();
        std::vector<std::string> possible;
        for (std::time_t second = before; second <= std::time(nullptr); ++second) {
            std::tm parts{};
            std::array<char, 64> text{};
            std::strftime(text.data(), text.size(), "%a, %d %b %Y %T GMT\r\n",
                          gmtime_r(&second, &parts));
            possible.emplace_back(text.data());
        }
        EXPECT_EQ(std::ranges::count(possible, date), 1) << date;
    });
}

TEST(HttpResponse, IsFramedAsTheClientAllows) {
    const auto streamed = answering(stream_two_parts);
    EXPECT_EQ(converse(streamed, get_of("/")),
              ok_with("Transfer-Encoding: chunked\r\n\r\n3\r\none\r\n3\r\ntwo\r\n0\r\n\r\n"));
    const std::string old = "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n";
    EXPECT_EQ(converse(streamed, old + old), ok_with("Connection: close\r\n\r\nonetwo"));

    const auto gathered = answering([](http::response& response) {
        EXPECT_TRUE(response.write("a") && response.write("") && response.write("b"));
    });
    EXPECT_EQ(converse(gathered, old + "GET / HTTP/1.0\r\n\r\n" + old),
              ok_with("Content-Length: 2\r\nConnection: keep-alive\r\n\r\nab") +
                  ok_with("Content-Length: 2\r\nConnection: close\r\n\r\nab"));

    const auto declared = answering([](http::response& response) {
        stream_two_parts(
            response.set_header("Content-Length", "6").set_header("Connection", "close"));
    });
    EXPECT_EQ(converse(declared, get_of("/") + get_of("/")),
              ok_with("Content-Length: 6\r\nConnection: close\r\n\r\nonetwo"));
}

TEST(HttpResponse, PiecesOfAnySizeArriveInOrder) {
    const std::string text = varied_text(400'000);
    const auto respond = answering([&](http::response& response) {
        std::string_view rest = text;
        for (std::size_t size = 1; size < rest.size();
             rest.remove_prefix(size), size += size / 2 + 1) {
            EXPECT_TRUE(response.write(rest.substr(0, size)));
            EXPECT_TRUE(size % 3 != 0 || (response.flush() && response.flush()));
        }
        response.send(rest);
    });
    EXPECT_TRUE(ask(respond, get_of("/")).body == text);
}

TEST(HttpResponse, HasNoBodyWhereNoneIsAllowed) {
    const auto with_status = [](int status) {
        return answering(
            [=](http::response& response) { response.set_status(status).send("body"); });
    };
    EXPECT_EQ(converse(with_status(200), head_of("HEAD", "/")),
              ok_with("Content-Length: 4\r\n\r\n"));
    EXPECT_EQ(converse(with_status(204), get_of("/")), "HTTP/1.1 204 No Content\r\n\r\n");
    EXPECT_EQ(converse(with_status(304), get_of("/")), "HTTP/1.1 304 Not Modified\r\n\r\n");
    EXPECT_EQ(ask(with_status(205), get_of("/")).body, "");
    const auto endless = answering([](http::response& response) {
        while (response.write("more")) {
        }
    });
    EXPECT_EQ(converse(endless, head_of("HEAD", "/") + head_of("HEAD", "/")),
              ok_with("\r\n") + ok_with("\r\n"));
}

TEST(HttpResponse, AFailedHandlerGetsA500AndTheConnectionGoesOn) {
    const auto header = [](const std::string& name, const std::string& value) {
        return [=](http::response& response) { response.set_header(name, value); };
    };
    const std::vector<std::pair<responder, std::string>> mistakes{
        {[](http::response&) { throw std::runtime_error("secret\nline"); }, "secret?line"},
        {[](http::response&) { throw 7; }, "unknown type"},
        {[](http::response&) { throw http::error(200, "fine"); }, "400 to 599"},
        {[](http::response& response) { response.set_status(99); }, "status 99"},
        {[](http::response& response) { response.set_header("Content-Length", "1").send("ab"); },
         "3 bytes"},
        {header("Content-Length", "9"), "Content-Length is 9"},
        {header("Content-Length", "x"), "not a number"},
        {header("transfer-encoding", "chunked"), "server's"},
        {header("X", "a\r\nInjected: b"), "control"},
        {header("X", "a\nb"), "control"},
        {header("X", std::string(1, '\0')), "control"},
        {header("X: a\r\nInjected", "b"), "token"},
        {header("", "b"), "token"}};
    for (const auto& mistake : mistakes) {
        const auto respond = [&](http::request& request, http::response& response) {
            if (request.path() == "/good") return;
            EXPECT_TRUE(response.set_header("Early", "1").write("e"));
            mistake.first(response);
        };
        std::string logged;
        const std::string output =
            converse(respond, get_of("/bad?key=1") + get_of("/good"),
                     {.log = [&](std::string_view line) { logged += line; }});
        const std::vector<reply> got = replies_in(output);
        ASSERT_EQ(got.size(), 2U);
        EXPECT_EQ(got[0].status, 500);
        EXPECT_EQ(got[0].body, "internal server error\n");
        EXPECT_EQ(got[1].status, 200);
        EXPECT_FALSE(output.contains("Early") || output.contains("Injected"));
        EXPECT_TRUE(mentions(logged, {"GET /bad failed", mistake.second}));
    }
}

TEST(HttpResponse, AnErrorGivesItsStatus) {
    const reply got =
        ask(answering([](http::response&) { throw http::error(403, "<no>"); }), get_of("/"));
    EXPECT_EQ(got.status, 403);
    EXPECT_EQ(got.body, "<no>\n");
    EXPECT_TRUE(mentions(got.head, {plain_type, "nosniff"}));
    EXPECT_FALSE(got.closes);
}

TEST(HttpResponse, AnErrorDropsTheHeadersButStillCloses) {
    const auto respond = answering([](http::response& response) {
        response.set_header("Early", "1").set_header("Connection", "close");
        throw http::error(403, "no");
    });
    const reply got = ask(respond, get_of("/") + get_of("/"));
    EXPECT_TRUE(got.closes);
    EXPECT_FALSE(got.head.contains("Early"));
}

TEST(HttpResponse, AFailureAfterTheHeadCannotPassForSuccess) {
    const auto respond = answering([](http::response& response) {
        EXPECT_TRUE(response.write("part") && response.flush());
        response.set_status(404);
    });
    std::atomic<int> logged = 0;
    const http::options settings{.log = [&](std::string_view) { ++logged; }};
    EXPECT_EQ(converse(respond, get_of("/") + get_of("/"), settings),
              ok_with("Transfer-Encoding: chunked\r\n\r\n4\r\npart\r\n"));

    running_server server(respond, settings);
    const net::connection link = server.connect();
    send_text(link, "GET / HTTP/1.0\r\n\r\n");
    std::array<char, 1000> room;
    EXPECT_EQ(link.read_exactly(room).error().code(), std::errc::connection_reset);
    EXPECT_EQ(logged, 2);
}

TEST(HttpResponse, CannotBeSentTwice) {
    const auto respond = answering([](http::response& response) {
        response.send("once");
        EXPECT_THROW(response.send("twice"), std::logic_error);
        EXPECT_THROW(static_cast<void>(response.write("more")), std::logic_error);
        EXPECT_TRUE(response.flush());
    });
    EXPECT_EQ(ask(respond, get_of("/")).body, "once");
}

TEST(HttpResponse, FlushingAFinishedStreamAddsNothing) {
    const auto respond = answering([](http::response& response) {
        stream_two_parts(response);
        EXPECT_TRUE(response.flush());
    });
    EXPECT_EQ(ask(respond, get_of("/")).body, "onetwo");
}

TEST_SIMULATED(HttpResponse, StreamsWhileTheRequestDoes) {
    running_server server([](http::request& request, http::response& response) {
        std::array<char, 10> bytes;
        while (const std::size_t size = request.read(bytes)) {
            EXPECT_TRUE(response.write({bytes.data(), size}) && response.flush());
            EXPECT_FALSE(request.context().err());
        }
    });
    const net::connection link = server.connect();
    send_text(link, chunked_post(""));
    for (const char* chunk : {"1\r\n@\r\n", "1\r\n#\r\n", "0\r\n\r\n"}) {
        send_text(link, chunk);
        EXPECT_TRUE(read_through(link, chunk).ends_with(chunk));
    }
}

} // namespace
} // namespace gort::test
