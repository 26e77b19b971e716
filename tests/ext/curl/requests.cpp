#include "site.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

namespace gort::test {
namespace {

TEST_FROM_ALL(CurlRequest, GivesStatusHeadersAndBodyOverOneConnection) {
    const std::string binary("a\0b", 3);
    const site server([&](const visit& asked) {
        asked.send("HTTP/1.1 103 Early Hints\r\nLink: </early>\r\n\r\n");
        asked.reply(binary, 404, "X-Twice: one\r\nx-twice:  two \r\nX-Blank:\r\n");
    });
    const curl::client web = local_client();
    for (int round = 0; round < 3; ++round) {
        const auto got = web.get({}, server.url("/page"));
        ASSERT_EQ(text_of(got), binary);
        EXPECT_EQ(got->status, 404);
        EXPECT_FALSE(got->ok());
        EXPECT_EQ(got->url, server.url("/page"));
        EXPECT_EQ(got->find("X-TWICE"), "one");
        EXPECT_EQ(got->headers.at(1).value, "two");
        EXPECT_EQ(got->find("X-Blank"), "");
        EXPECT_FALSE(got->find("Link"));
    }
    EXPECT_EQ(server.connections, 1);
}

TEST(CurlRequest, SendsWhatItIsGiven) {
    const site server(echo_request);
    const curl::client web = local_client();
    EXPECT_TRUE(mentions(text_of(web.post({}, server.url(), "text/plain", "hello")),
                         {"POST / ", "Content-Type: text/plain\r\n", "\r\nhello", "Agent: gort"}));
    const std::string put = text_of(web.fetch({}, {.url = server.url("/" + curl::escape("a/b c")),
                                                   .method = "PUT",
                                                   .headers = {{"X-A", "1"}, {"X-Blank", " "}}}));
    EXPECT_TRUE(mentions(put, {"PUT /a%2Fb%20c ", "X-A: 1\r\n", "X-Blank:\r\n", "Length: 0\r\n"}));
    EXPECT_FALSE(put.contains("Content-Type"));
    EXPECT_TRUE(mentions(text_of(web.fetch({}, {.url = server.url(), .body = "query"})),
                         {"GET / ", "\r\nquery"}));
}

TEST(CurlRequest, HeadHasNoBodyToLimit) {
    const site server(
        [](const visit& asked) { asked.send("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n"); });
    const auto got =
        local_client({.max_body = 1}).fetch({}, {.url = server.url(), .method = "HEAD"});
    ASSERT_EQ(text_of(got), "");
    EXPECT_EQ(got->find("content-length"), "99");
}

TEST(CurlRequest, RefusesTextThatWouldNotStayText) {
    const site server(echo_request);
    const curl::client web = local_client();
    const std::string url = server.url();
    const std::string null(1, '\0');
    const auto refuses = [&](curl::request bad) {
        return code_of(web.fetch({}, std::move(bad))) == curl::errc::invalid_request;
    };
    for (const std::string& text : std::array<std::string, 3>{"a\r\nX-B: b", "a\nb", null}) {
        EXPECT_TRUE(refuses({.url = url, .headers = {{"X-A", text}}}));
        EXPECT_TRUE(refuses({.url = url, .headers = {{text, "a"}}}));
        EXPECT_TRUE(refuses({.url = url, .method = text}));
        EXPECT_TRUE(refuses({.url = url + text}));
        EXPECT_THROW(curl::client({.user_agent = text}), std::invalid_argument);
    }
    EXPECT_TRUE(refuses({.url = url, .headers = {{"content-length", "5"}}}));
    EXPECT_TRUE(refuses({.url = url, .headers = {{"Transfer-Encoding", "chunked"}}}));
    EXPECT_TRUE(refuses({.url = url, .method = "HEAD", .body = "a"}));
    EXPECT_TRUE(refuses({.url = "127.0.0.1:" + server.port()}));
    EXPECT_EQ(server.connections, 0);
}

TEST(CurlRequest, EscapedDotsNeverClimbThePath) {
    const site server(echo_request);
    const curl::client web = local_client();
    for (const std::string& dots :
         {curl::escape("."), curl::escape(".."), std::string(".%2e"), std::string("%2e.")}) {
        for (const char* rest : {"", "/memos", "?a", "/../b"}) {
            EXPECT_EQ(code_of(web.get({}, server.url("/users/" + dots + rest))),
                      curl::errc::invalid_request);
        }
    }
    EXPECT_EQ(server.connections, 0);
    const std::string harmless = "/" + curl::escape("...") + "/a%2E?q=/" + curl::escape("..");
    EXPECT_TRUE(
        mentions(text_of(web.get({}, server.url(harmless))), {"GET /.../a", "?q=/%2E%2E "}));
}

TEST(CurlRequest, NotModifiedHasNoBodyToLimit) {
    const site server(
        [](const visit& asked) { asked.send("HTTP/1.1 304 Same\r\nContent-Length: 99\r\n\r\n"); });
    EXPECT_EQ(text_of(local_client({.max_body = 1}).get({}, server.url())), "");
}

TEST(CurlRequest, SpeaksOnlyHttpEvenAfterARedirect) {
    const site other(echo_request);
    const curl::client web = local_client();
    const std::string place = "://127.0.0.1:" + other.port() + "/";
    for (const std::string& url :
         {"ftp" + place, "gopher" + place, std::string("file://" __FILE__)}) {
        const site server([&](const visit& asked) { asked.redirect(302, url); });
        EXPECT_TRUE(web.get({}, url).error() == CURLE_UNSUPPORTED_PROTOCOL) << url;
        EXPECT_TRUE(web.get({}, server.url()).error() == CURLE_UNSUPPORTED_PROTOCOL) << url;
    }
    EXPECT_EQ(other.connections, 0);
}

TEST(CurlRequest, FollowsRedirectsWithoutCredentials) {
    const site target(echo_request);
    const site server([&](const visit& asked) {
        asked.redirect(asked.path == "/keep" ? 307 : 302,
                       asked.path == "/loop" ? "/loop" : target.url("/end"));
    });
    const curl::client web = local_client({.max_redirects = 3});
    const auto got = web.fetch(
        {}, {.url = server.url(), .headers = {{"Authorization", "secret"}, {"Cookie", "secret"}}});
    ASSERT_TRUE(mentions(text_of(got), {"GET /end "}));
    EXPECT_FALSE(got->body.contains("secret"));
    EXPECT_EQ(got->url, target.url("/end"));
    EXPECT_FALSE(got->find("Location"));
    EXPECT_TRUE(mentions(text_of(web.post({}, server.url(), "a/b", "data")), {"GET /end "}));
    EXPECT_TRUE(mentions(text_of(web.post({}, server.url("/keep"), "a/b", "data")),
                         {"POST /end ", "\r\ndata"}));

    EXPECT_EQ(text_of(web.fetch({}, {.url = server.url(), .max_redirects = 0})), "moved");
    EXPECT_EQ(text_of(web.fetch({}, {.url = server.url(), .method = "PUT", .body = "a"})), "moved");
    const int before = server.requests;
    EXPECT_TRUE(web.get({}, server.url("/loop")).error() == CURLE_TOO_MANY_REDIRECTS);
    EXPECT_EQ(server.requests - before, 4);
}

TEST(CurlRequest, LimitsBodiesHoweverTheyCome) {
    const site server([](const visit& asked) {
        if (asked.path == "/exact") return asked.reply(std::string(1000, 'a'));
        if (asked.path == "/packed")
            return asked.reply(gzipped(std::string(1001, 'a')), 200, "Content-Encoding: gzip\r\n");
        if (asked.path == "/announced") {
            asked.send("HTTP/1.1 200 OK\r\nContent-Length: 1001\r\n\r\n");
            return asked.await_hang_up();
        }
        asked.send(asked.path == "/endless" ? "HTTP/1.1 200 OK\r\n\r\n" : "HTTP/1.1 200 OK\r\n");
        while (asked.send("X-More: more\r\n")) {
        }
    });
    const curl::client web = local_client({.max_body = 1000});
    EXPECT_EQ(text_of(web.get({}, server.url("/exact"))), std::string(1000, 'a'));
    for (const char* path : {"/packed", "/announced", "/endless"})
        EXPECT_EQ(code_of(web.get({}, server.url(path))), curl::errc::body_too_large) << path;
    EXPECT_EQ(code_of(web.get({}, server.url("/headers"))), curl::errc::headers_too_large);
    EXPECT_EQ(text_of(web.fetch({}, {.url = server.url("/packed"), .max_body = 1001})),
              std::string(1001, 'a'));
}

TEST(CurlRequest, NamesTheLimitsOfHeads) {
    const site server([](const visit& asked) {
        asked.reply("", 200,
                    "X-Long: " + std::string(std::stoul(asked.path.substr(1)), 'a') + "\r\n");
    });
    const curl::client web = local_client();
    EXPECT_EQ(text_of(web.get({}, server.url("/90000"))), "");
    EXPECT_EQ(code_of(web.get({}, server.url("/150000"))), curl::errc::headers_too_large);

    const std::string huge(2 << 20, 'a');
    for (const curl::request& asked : {curl::request{.url = server.url("/1?" + huge)},
                                       {.url = server.url("/1"), .method = huge},
                                       {.url = server.url("/1"), .headers = {{"X-A", huge}}}}) {
        const auto got = web.fetch({}, asked);
        EXPECT_EQ(code_of(got), curl::errc::invalid_request);
        EXPECT_TRUE(mentions(text_of(got), {"256 KiB"}));
    }
    EXPECT_EQ(server.requests, 2);
}

TEST(CurlRequest, ABodyThatIsCutShortIsAFailure) {
    const site server([](const visit& asked) {
        asked.send("HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhalf");
        asked.peer.close();
    });
    EXPECT_TRUE(local_client().get({}, server.url()).error() == CURLE_PARTIAL_FILE);
}

TEST(CurlRequest, AFailureNamesTheOriginAndNoSecret) {
    const int deaf = ::socket(AF_INET, SOCK_STREAM, 0); // holds a port, and does not listen
    sockaddr_in where{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof where;
    ASSERT_EQ(::bind(deaf, reinterpret_cast<sockaddr*>(&where), size), 0);
    ASSERT_EQ(::getsockname(deaf, reinterpret_cast<sockaddr*>(&where), &size), 0);
    const std::string place = "127.0.0.1:" + std::to_string(ntohs(where.sin_port));
    const auto got = local_client().get({}, "http://me:secret@" + place + "/?secret");
    ::close(deaf);
    EXPECT_EQ(code_of(got), curl::make_error_code(CURLE_COULDNT_CONNECT));
    EXPECT_TRUE(mentions(text_of(got), {"GET http://" + place + ": "}));
    EXPECT_FALSE(text_of(got).contains("secret"));
}

TEST(CurlRequest, APostIsSentTwiceOnlyIfItMayBe) {
    for (const bool repeatable : {false, true}) {
        std::atomic<int> posts{0};
        const site server([&](const visit& asked) {
            if (asked.head.starts_with("POST") && ++posts == 1) asked.peer.close();
            asked.reply("done");
        });
        const curl::client web = local_client();
        ASSERT_EQ(text_of(web.get({}, server.url())), "done");
        const auto got =
            web.fetch({}, {.url = server.url(), .method = "POST", .repeatable = repeatable});
        EXPECT_EQ(code_of(got),
                  repeatable ? std::error_code() : curl::make_error_code(CURLE_GOT_NOTHING));
        EXPECT_EQ(posts, repeatable ? 2 : 1);
    }
}

TEST(CurlRequest, HooksReachTheHandle) {
    const site server(echo_request);
    long port = 0;
    const auto configure = [&](CURL* easy) { curl_easy_setopt(easy, CURLOPT_USERPWD, "me:word"); };
    const auto inspect = [&](CURL* easy) { curl_easy_getinfo(easy, CURLINFO_PRIMARY_PORT, &port); };
    const curl::client web = local_client();
    const auto got =
        web.fetch({}, {.url = server.url(), .configure = configure, .inspect = inspect});
    EXPECT_TRUE(mentions(text_of(got), {"Authorization: Basic bWU6d29yZA=="}));
    EXPECT_EQ(std::to_string(port), server.port());
}

TEST(CurlRequest, ConnectionsAreClosedOnExec) {
    const site server(echo_request);
    const curl::client web = local_client();
    ASSERT_TRUE(web.get({}, server.url()));
    int flags = 0;
    for (int each = 3; each < 100; ++each) {
        sockaddr_in peer{};
        socklen_t size = sizeof peer;
        if (::getpeername(each, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
            std::to_string(ntohs(peer.sin_port)) == server.port())
            flags = ::fcntl(each, F_GETFD);
    }
    EXPECT_EQ(flags, FD_CLOEXEC);
}

} // namespace
} // namespace gort::test
