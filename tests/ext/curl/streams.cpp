#include "site.hpp"

namespace gort::test {
namespace {

std::string numbered_text(std::size_t size) {
    std::string text;
    for (int number = 0; text.size() < size; ++number) text += std::to_string(number) + ' ';
    text.resize(size);
    return text;
}

/// What is left of the body, followed by the message of any error.
std::string rest_of(curl::stream& body) {
    for (std::string text;;) {
        const auto piece = body.read();
        if (!piece) return text + piece.error().message();
        if (piece->empty()) return text;
        text += *piece;
    }
}

curl::body_source source_of(std::string_view text) {
    return [text](const context& /*ctx*/, std::span<char> into) mutable -> result<std::size_t> {
        const std::size_t size = text.copy(into.data(), into.size());
        text.remove_prefix(size);
        return size;
    };
}

TEST_FROM_ALL(CurlStream, DeliversEachPieceAsItComes) {
    const chan<std::string> pieces(1);
    const site server([&](const visit& asked) {
        if (asked.path == "/") return asked.redirect(302, "/events");
        asked.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nX-Kind: events\r\n\r\n");
        while (const auto piece = pieces.recv(asked.closing)) asked.send(*piece);
    });
    auto body = local_client().open({}, {.url = server.url()}); // outlives its client
    ASSERT_EQ(code_of(body), std::error_code());
    EXPECT_EQ(body->head().status, 200);
    EXPECT_EQ(body->head().find("X-Kind"), "events");

    const cancel_scope brief = with_timeout({}, 1ms);
    EXPECT_EQ(code_of(body->read(brief)), errc::deadline_exceeded);
    pieces.send("1\r\na\r\n");
    EXPECT_EQ(body->read().value(), "a");
    pieces.send("1\r\nb\r\n0\r\nX-Trailer: late\r\n\r\n");
    EXPECT_EQ(rest_of(*body), "b");
    EXPECT_EQ(body->read().value(), "");
}

TEST(CurlStream, OpensOnTheHeadOfARedirectThatIsNotFollowed) {
    const site server([](const visit& asked) {
        asked.send("HTTP/1.1 302 Found\r\nContent-Length: 9\r\n" +
                   std::string(asked.path == "/" ? "Location: /next\r\n" : "") + "\r\n");
        asked.await_hang_up();
    });
    const curl::client web = local_client();
    const auto status_of = [&](curl::request wanted) {
        const auto body = web.open({}, std::move(wanted));
        return body ? body->head().status : 0;
    };
    EXPECT_EQ(status_of({.url = server.url(), .max_redirects = 0}), 302);
    EXPECT_EQ(status_of({.url = server.url(), .method = "DELETE"}), 302);
    EXPECT_EQ(status_of({.url = server.url("/nowhere")}), 302);
}

TEST(CurlStream, LosesNothingToPauses) {
    const std::string text = numbered_text(1 << 20);
    const std::string packed = gzipped(text);
    const site server([&](const visit& asked) {
        if (asked.path == "/plain") return asked.reply(text);
        if (asked.path == "/packed") return asked.reply(packed, 200, "Content-Encoding: gzip\r\n");
        asked.send("HTTP/1.1 200 OK\r\n" +
                   std::string(asked.path == "/cut" ? "Content-Length: 9999999\r\n" : "") + "\r\n" +
                   text);
        asked.peer.close();
    });
    const curl::client web = local_client({.max_body = 1});
    for (const std::string_view path : {"/plain", "/packed", "/closed", "/cut"}) {
        auto body = web.open({}, {.url = server.url(std::string(path))});
        ASSERT_EQ(code_of(body), std::error_code());
        std::string got;
        curl::outcome<std::string_view> piece;
        while ((piece = body->read()) && !piece->empty()) {
            got += *piece;
            sleep_for(1ms); // long enough, as a rule, for the window to fill
        }
        EXPECT_TRUE(got == text) << path << ": " << got.size();
        EXPECT_EQ(piece.has_value(), path != "/cut") << path;
    }
}

// Packed twice, all of it comes from one read of the socket, which no pause can stop.
TEST(CurlStream, ABodyThatOutrunsAPauseIsWholeOrSaysWhyNot) {
    constexpr std::size_t size = std::size_t{80} << 20;
    const std::string packed = gzipped(gzipped(std::string(size, 'a')));
    const site server(
        [&](const visit& asked) { asked.reply(packed, 200, "Content-Encoding: gzip, gzip\r\n"); });
    auto reply = local_client().open({}, {.url = server.url()});
    ASSERT_TRUE(reply);
    sleep_for(50ms); // lets it get ahead
    std::size_t received = 0;
    auto piece = reply->read();
    for (; piece && !piece->empty(); piece = reply->read()) received += piece->size();
    if (piece) {
        EXPECT_EQ(received, size);
    } else {
        EXPECT_EQ(code_of(piece), curl::errc::body_too_large) << piece.error().message();
    }
}

TEST(CurlStream, HoldsTheServerBackAndHangsUpWhenDestroyed) {
    constexpr std::size_t more_than_the_kernel_holds = 256 << 20;
    const chan<std::size_t> stuck_after(1);
    const chan<unit> hung_up(1);
    const site server([&](const visit& asked) {
        const std::string block(64 << 10, 'a');
        std::size_t sent = 0;
        for (asked.send("HTTP/1.1 200 OK\r\n\r\n"); sent < more_than_the_kernel_holds;
             sent += block.size()) {
            const cancel_scope patience = with_timeout({}, 200ms);
            if (!asked.peer.write(patience, block)) break;
        }
        stuck_after.send(sent);
        asked.await_hang_up();
        hung_up.send({});
    });
    const curl::client web = local_client();
    {
        auto body = web.open({}, {.url = server.url()});
        ASSERT_EQ(code_of(body), std::error_code());
        EXPECT_LT(stuck_after.recv(), more_than_the_kernel_holds);
        EXPECT_LE(body->read().value().size(), std::size_t{80} << 10);
    }
    hung_up.recv();
}

TEST_FROM_ALL(CurlStream, UploadsFromASource) {
    const std::string text = numbered_text(300'000);
    const site server(echo_request);
    const curl::client web = local_client();
    const std::string chunked =
        text_of(web.fetch({}, {.url = server.url(), .method = "POST", .source = source_of(text)}));
    EXPECT_TRUE(chunked.contains("Transfer-Encoding: chunked") && chunked.ends_with("\n" + text));

    auto sized = web.open(
        {},
        {.url = server.url(), .method = "PUT", .source = source_of(text), .source_size = 200'000});
    ASSERT_EQ(code_of(sized), std::error_code());
    const std::string echoed = rest_of(*sized);
    EXPECT_TRUE(echoed.starts_with("PUT ") && echoed.ends_with("\n" + text.substr(0, 200'000)));
    EXPECT_EQ(server.connections, 1);
}

TEST(CurlStream, AFailedSourceNeverLooksLikeAWholeBody) {
    const site server(echo_request);
    const curl::client web = local_client();
    const auto upload = [&](curl::body_source source, std::optional<std::uint64_t> size = {}) {
        return code_of(web.fetch({}, {.url = server.url(),
                                      .method = "POST",
                                      .source = std::move(source),
                                      .source_size = size}));
    };
    EXPECT_EQ(upload(source_of("short"), 6), curl::errc::source_too_short);
    EXPECT_EQ(upload([calls = 0](const context&, std::span<char>) mutable -> result<std::size_t> {
                  if (++calls < 3) return 10;
                  return std::unexpected(std::make_error_code(std::errc::io_error));
              }),
              std::errc::io_error);
    const auto throwing = [](const context&, std::span<char>) -> result<std::size_t> {
        throw std::range_error("the source's own");
    };
    EXPECT_THROW(upload(throwing), std::range_error);
    EXPECT_TRUE(web.get({}, server.url()));
    EXPECT_EQ(server.requests, 1);
}

} // namespace
} // namespace gort::test
