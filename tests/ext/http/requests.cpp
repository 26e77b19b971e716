// What is taken from a request, and which requests are refused.
#include "client.hpp"
#include "support/support.hpp"

namespace gort::test {
namespace {

using namespace std::string_literals;

/// Nothing that follows a refused request may be taken for another.
void expect_refusal(const std::string& input, int status, const std::string& cause,
                    const http::options& settings = {}) {
    const reply got = ask(echo_body, input + get_of("/smuggled"), settings);
    EXPECT_EQ(got.status, status) << input.substr(0, 200);
    EXPECT_TRUE(got.closes) << input.substr(0, 200);
    EXPECT_TRUE(mentions(got.body, {cause})) << input.substr(0, 200);
}

TEST(HttpRequest, ShowsItsParts) {
    const auto inspect = [](http::request& request, http::response& response) {
        EXPECT_EQ(request.method(), "PURGE");
        EXPECT_EQ(request.target(), "/a%20b+c?x=1&y=d+e%26&&x=2&flag");
        EXPECT_EQ(request.path(), "/a b+c");
        EXPECT_EQ(request.host(), "h");
        EXPECT_EQ(request.query("x"), "1");
        EXPECT_EQ(request.query("flag"), "");
        EXPECT_EQ(request.query("z"), std::nullopt);
        const decltype(request.queries()) all{{"x", "1"}, {"y", "d e&"}, {"x", "2"}, {"flag", ""}};
        EXPECT_EQ(request.queries(), all);
        EXPECT_EQ(request.header("x-TWICE"), "one");
        EXPECT_EQ(request.header("Absent"), std::nullopt);
        EXPECT_EQ(request.headers().size(), 3U);
        EXPECT_EQ(request.content_length(), 0U);
        EXPECT_EQ(request.body(), "");
        EXPECT_FALSE(request.is_tls());
        response.send("seen");
    };
    const std::string input =
        head_of("PURGE", "/a%20b+c?x=1&y=d+e%26&&x=2&flag", "X-Twice:  one \r\nX-Twice: two\r\n");
    EXPECT_EQ(ask(inspect, input).body, "seen");
}

TEST(HttpRequest, TakesTheHostFromAWholeUrl) {
    const auto show = [](http::request& request, http::response& response) {
        response.send(std::string(request.host()).append(request.path()));
    };
    EXPECT_EQ(ask(show, get_of("HTTP://other:81/p?q")).body, "other:81/p");
    EXPECT_EQ(ask(show, get_of("https://[::1]?q")).body, "[::1]/");
    EXPECT_EQ(ask(show, head_of("OPTIONS", "*")).body, "h*");
}

TEST(HttpRequest, PipelinedOnesAreAnsweredInOrder) {
    const std::string large = varied_text(300'000);
    const std::string input = post_of("one") + "\r\n" +
                              chunked_post("1\r\nt\r\n2;x=y\r\nwo\r\n0\r\n\r\n") + post_of(large) +
                              get_of("/", "Connection: close\r\n") + get_of("/");
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
        const std::vector<reply> got = replies_in(converse(echo_body, input, {}, seed));
        ASSERT_EQ(got.size(), 4U);
        EXPECT_EQ(got[0].body, "one");
        EXPECT_EQ(got[1].body, "two");
        EXPECT_TRUE(got[2].body == large);
        EXPECT_TRUE(got[3].closes);
    }
}

TEST(HttpRequest, AmbiguousLengthsAreRefused) {
    const auto with = [](const char* headers) {
        return head_of("POST", "/", headers) + "0\r\n\r\n";
    };
    for (const char* headers :
         {"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n",
          "Transfer-Encoding: chunked\r\nContent-Length: 5\r\n",
          "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n",
          "Content-Length: 5\r\nContent-Length: 0\r\n", "Content-Length: +5\r\n",
          "Content-Length: -1\r\n", "Content-Length: 0x5\r\n", "Content-Length:\r\n",
          "Content-Length: 18446744073709551621\r\n", "Content-Length : 5\r\n"}) {
        expect_refusal(with(headers), 400, "malformed");
    }
    for (const char* headers :
         {"Transfer-Encoding: gzip\r\nContent-Length: 5\r\n",
          "Transfer-Encoding: gzip, chunked\r\n", "Transfer-Encoding: identity\r\n",
          "Transfer-Encoding: chunked, gzip\r\n", "Transfer-Encoding: chunked,\r\n",
          "Transfer-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n", "Transfer-Encoding:\r\n"}) {
        expect_refusal(with(headers), 400, "allowed is chunked");
    }
    expect_refusal(with("Content-Length: 5\r\nContent-Length: 5\r\n"), 400, "more than once");
    expect_refusal(with("Content-Length: 5, 5\r\n"), 400, "not one number");
    expect_refusal(with("Transfer-Encoding:\r\n chunked\r\n"), 400, "folded");
    expect_refusal(with("X: y\nContent-Length: 5\r\n"), 400, "without CR");
    expect_refusal("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400,
                   "HTTP/1.0");
}

TEST(HttpRequest, MalformedHeadsAreRefused) {
    expect_refusal("GET / HTTP/1.1\r\n\r\n", 400, "one Host");
    expect_refusal(get_of("/", "Host: i\r\n"), 400, "one Host");
    expect_refusal("GET / HTTP/1.1\r\nHost: a/b\r\n\r\n", 400, "Host");
    expect_refusal("GET / HTTP/2.0\r\n\r\n", 400, "version");
    expect_refusal("GET /\r\n\r\n", 400, "malformed");
    expect_refusal("\x16\x03\x01", 400, "not an HTTP request");
    expect_refusal(get_of("/", "X: a\0b\r\n"s), 400, "malformed");
    expect_refusal(get_of("/", "X: a\rb\r\n"), 400, "malformed");
    expect_refusal(get_of("/", "Expect: more\r\n"), 417, "Expect");
    EXPECT_TRUE(mentions(ask(echo_body, "GET / HTTP/1.1\r\nHo").body, {"cut short"}));
}

TEST(HttpRequest, MalformedTargetsAreRefused) {
    for (const char* target : {"/%", "/%4", "/%zz", "/%-1", "/?a=%"})
        expect_refusal(get_of(target), 400, "%");
    for (const char* target : {"/..", "/a/../b", "/./", "/%2e%2E/", "/a%2F..%2Fb"}) {
        expect_refusal(get_of(target), 400, ".. segment");
    }
    for (const char* target : {"a", "*", "h:80", "ftp://h/", "http:///", "http://u@h/", "/#f"}) {
        expect_refusal(get_of(target), 400, "target");
    }
    expect_refusal(get_of("/a%00"), 400, "null");
    EXPECT_EQ(ask(echo_body, get_of("/.a/.../b..?c=/../")).status, 200);
}

TEST(HttpRequest, MalformedChunksAreRefused) {
    for (const char* chunks :
         {"x\r\n", "\r\n", "-1\r\n", "1 \r\na\r\n0\r\n\r\n", "10000000000000000\r\n",
          "1;a=\"b\r\n\"\r\n\r\n", "0\r\nno colon\r\n\r\n"}) {
        expect_refusal(chunked_post(chunks), 400, "malformed");
    }
    expect_refusal(chunked_post("1\r\nabc\r\n0\r\n\r\n"), 400, "longer than its header");
    expect_refusal(chunked_post("1;a=\"\n\"\r\na\r\n0\r\n\r\n"), 400, "without CR");
    expect_refusal(chunked_post("0\r\nContent-Length: 30\r\n\r\n"), 400, "malformed");
    for (const std::string& input :
         {chunked_post("5\r\nab"), chunked_post("0\r\n"), post_of("ab").substr(0, 48)}) {
        EXPECT_TRUE(mentions(ask(echo_body, input).body, {"body was cut short"}));
    }
}

TEST(HttpRequest, TrailersChangeNothing) {
    const auto show = [](http::request& request, http::response& response) {
        EXPECT_EQ(request.body(), "a");
        response.send(request.header("Role").value_or("none"));
    };
    const std::string input =
        chunked_post("1\r\na\r\n0\r\nRole: admin\r\nConnection: close\r\n\r\n");
    const std::vector<reply> got = replies_in(converse(show, input + input));
    ASSERT_EQ(got.size(), 2U);
    EXPECT_EQ(got[0].body, "none");
}

TEST(HttpRequest, LimitsAreOnByDefault) {
    const std::string filler(32 << 10, 'a');
    expect_refusal(get_of('/' + filler), 414, "32768");
    expect_refusal(get_of("/", "X: " + filler + "\r\n"), 431, "32768");
    expect_refusal(head_of("POST", "/", "Content-Length: 8388609\r\n"), 413, "8388608");
    expect_refusal(chunked_post("1\r\na\r\nffffffffffffffff\r\n"), 413, "8388608");
    expect_refusal(chunked_post("1;" + filler), 400, "4096");
    expect_refusal(chunked_post("0\r\nX: " + filler), 431, "trailers");
    std::string headers;
    std::string padded;
    for (int i = 0; i < 256; ++i) {
        headers += "X: y\r\n";
        padded += "1;" + filler.substr(0, 200) + "\r\na\r\n";
    }
    expect_refusal(get_of("/", headers), 431, "256 headers");
    expect_refusal(chunked_post(padded + "0\r\n\r\n"), 400, "too long for their data");
}

TEST(HttpRequest, LimitsAreExact) {
    const http::options small{.max_header_size = 100, .max_body_size = 3};
    const std::size_t spare = 100 - get_of("/").size();
    EXPECT_EQ(ask(echo_body, get_of('/' + std::string(spare, 'a')), small).status, 200);
    expect_refusal(get_of('/' + std::string(spare + 1, 'a')), 431, "100", small);
    EXPECT_EQ(ask(echo_body, post_of("abc"), small).body, "abc");
    expect_refusal(post_of("abcd"), 413, "3", small);
    EXPECT_EQ(ask(echo_body, chunked_post("2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"), small).body, "abc");
    expect_refusal(chunked_post("2\r\nab\r\n2\r\ncd\r\n0\r\n\r\n"), 413, "3", small);
    const auto generous = [](http::request& request, http::response& response) {
        request.set_max_body_size(4);
        echo_body(request, response);
    };
    EXPECT_EQ(ask(generous, post_of("abcd"), small).body, "abcd");
}

TEST(HttpRequest, ReadAndBodyShareTheBytes) {
    const auto split = [](http::request& request, http::response& response) {
        char first = 0;
        EXPECT_EQ(request.read({&first, 1}), 1U);
        EXPECT_EQ(request.body(), "bc");
        EXPECT_EQ(request.read({&first, 1}), 0U);
        response.send(std::string(request.body()) + first);
    };
    EXPECT_EQ(ask(split, post_of("abc")).body, "bca");
    EXPECT_EQ(ask(split, chunked_post("3\r\nabc\r\n0\r\n\r\n")).body, "bca");
}

TEST(HttpRequest, AnUnreadBodyIsNeverTakenForARequest) {
    const auto show = [](http::request& request, http::response& response) {
        response.send(request.path());
    };
    const std::string inner = get_of("/smuggled");
    const std::vector<reply> got = replies_in(converse(show, post_of(inner) + get_of("/next")));
    ASSERT_EQ(got.size(), 2U);
    EXPECT_EQ(got[1].body, "/next");
    EXPECT_TRUE(ask(show, post_of(inner + varied_text(300'000))).closes);
    EXPECT_TRUE(ask(show, chunked_post("ff\r\n" + inner)).closes);
}

TEST_SIMULATED(HttpRequest, ContinueIsSentWhenTheBodyIsWanted) {
    running_server server(echo_body, {.max_body_size = 2});
    const net::connection link = server.connect();
    send_text(link, head_of("POST", "/", "Expect: 100-Continue\r\nContent-Length: 2\r\n"));
    EXPECT_EQ(read_through(link, "\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
    send_text(link, "ab");
    EXPECT_TRUE(read_through(link, "\r\n\r\nab").starts_with("HTTP/1.1 200"));
    send_text(link, head_of("POST", "/", "Expect: 100-continue\r\nContent-Length: 3\r\n"));
    EXPECT_TRUE(read_to_end(link).starts_with("HTTP/1.1 413"));
}

} // namespace
} // namespace gort::test
