// Beast and asio::ssl on gort's connections. Keep this small: it is slow to compile.
#include "sockets.hpp"

#include <gort/net/asio.hpp>

#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/beast/websocket/stream.hpp>

namespace gort::test {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
namespace ssl = asio::ssl;

/// With a cipher that needs no certificate.
ssl::context anonymous_tls() {
    ssl::context tls(ssl::context::tlsv12);
    SSL_CTX_set_cipher_list(tls.native_handle(), "aNULL:!eNULL:@SECLEVEL=0");
    return tls;
}

TEST_FROM_ALL(Asio, CarriesHttpOverTls) {
    const link ends = tcp_link();
    const auto talk = [](const net::connection& end, ssl::stream_base::handshake_type role) {
        ssl::context tls = anonymous_tls();
        ssl::stream<net::asio_stream> stream(net::asio_stream(end), tls);
        stream.handshake(role);
        http::request<http::string_body> request(http::verb::post, "/", 11);
        if (role == ssl::stream_base::client) {
            request.body() = flood().substr(0, 900'000);
            request.prepare_payload();
            http::write(stream, request);
        } else {
            beast::flat_buffer buffer;
            http::read(stream, buffer, request);
            EXPECT_TRUE(request.body() == flood().substr(0, 900'000));
        }
        stream.shutdown();
    };
    crew partners;
    partners.start([&] { talk(ends.far, ssl::stream_base::server); });
    talk(ends.near, ssl::stream_base::client);
}

TEST_FROM_ALL(Asio, CarriesAWebSocket) {
    using websocket = beast::websocket::stream<net::asio_stream, false>;
    const link ends = tcp_link();
    crew partners;
    partners.start([&] {
        websocket server(ends.far);
        server.accept();
        beast::flat_buffer message;
        server.read(message);
        EXPECT_EQ(message.size(), 5U);
        beast::error_code error;
        server.read(message, error);
        EXPECT_EQ(error, beast::websocket::error::closed);
    });
    websocket client(ends.near);
    client.handshake("localhost", "/");
    client.write(asio::const_buffer("hello", 5));
    client.close(beast::websocket::close_code::normal);
    EXPECT_EQ(ends.near.native_handle(), -1);
}

TEST(Asio, ReportsErrorsInAsiosTerms) {
    const link ends = tcp_link();
    const cancel_scope scope = with_cancel({});
    net::asio_stream stream(ends.near, scope);
    std::array<char, 4> bytes{};
    const auto read_error = [&] {
        beast::error_code error;
        EXPECT_EQ(stream.read_some(asio::buffer(bytes), error), 0U);
        return error;
    };
    scope.cancel();
    EXPECT_EQ(read_error(), asio::error::operation_aborted);
    stream.set_context({});
    ends.far.close();
    EXPECT_EQ(read_error(), asio::error::eof);
    ends.near.set_deadline(clock::now());
    EXPECT_EQ(read_error(), asio::error::timed_out);
    EXPECT_THROW(stream.write_some(asio::buffer(bytes)), boost::system::system_error);
}

} // namespace
} // namespace gort::test
