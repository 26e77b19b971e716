// A connection as one of Asio's synchronous streams, so that Boost.Beast and asio::ssl run on it.
//
//     gort::net::asio_stream stream(client, ctx);
//     beast::http::read(stream, buffer, request);
//     boost::asio::ssl::stream<gort::net::asio_stream> secure(std::move(stream), tls);
//
// Only the synchronous calls work; they block the goroutine alone. This header needs Boost's, and
// <gort/net.hpp> does not include it.
#pragma once

#include <gort/context.hpp>
#include <gort/net/connection.hpp>

#include <boost/asio/buffer.hpp>
#include <boost/asio/error.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/beast/core/role.hpp>
#include <boost/system/system_error.hpp>

#include <array>
#include <chrono>
#include <cstddef>
#include <source_location>
#include <utility>

namespace gort::net {

class asio_stream {
public:
    using executor_type = boost::asio::io_context::executor_type;
    using lowest_layer_type = asio_stream;
    using site = std::source_location;

    /// Every call follows `ctx`, and the connection's deadlines. `where` is what reports show as
    /// the place of a wait.
    explicit asio_stream(connection stream, context ctx = {}, site where = site::current()) noexcept
        : stream_(std::move(stream)), context_(std::move(ctx)), site_(where) {}

    [[nodiscard]] const connection& socket() const noexcept { return stream_; }
    /// For the calls that follow.
    void set_context(context ctx) noexcept { context_ = std::move(ctx); }

    template <class Buffers>
    std::size_t read_some(const Buffers& buffers, boost::system::error_code& error) {
        error = {};
        const auto end = boost::asio::buffer_sequence_end(buffers);
        for (auto next = boost::asio::buffer_sequence_begin(buffers); next != end; ++next) {
            const boost::asio::mutable_buffer room(*next);
            if (room.size() == 0) continue;
            const result<std::size_t> size =
                stream_.read(context_, {room.data(), room.size()}, site_);
            if (!size) error = translate(size.error());
            return size.value_or(0);
        }
        return 0;
    }

    template <class Buffers>
    std::size_t write_some(const Buffers& buffers, boost::system::error_code& error) {
        std::array<const_buffer, 16> pieces;
        std::size_t count = 0;
        std::size_t total = 0;
        const auto end = boost::asio::buffer_sequence_end(buffers);
        for (auto next = boost::asio::buffer_sequence_begin(buffers);
             next != end && count < pieces.size(); ++next) {
            const boost::asio::const_buffer bytes(*next);
            if (bytes.size() != 0) pieces[count++] = {bytes.data(), bytes.size()};
            total += bytes.size();
        }
        error = {};
        if (total == 0) return 0;
        const transfer_result sent =
            stream_.write_vectored(context_, {pieces.data(), count}, site_);
        // Asio wants a count or an error, not both. The next call meets the error again.
        if (!sent && sent.error().transferred() == 0) error = translate(sent.error());
        return sent ? total : sent.error().transferred();
    }

    /// These throw boost::system::system_error.
    template <class Buffers>
    std::size_t read_some(const Buffers& buffers) {
        boost::system::error_code error;
        return or_throw(read_some(buffers, error), error, "read");
    }
    template <class Buffers>
    std::size_t write_some(const Buffers& buffers) {
        boost::system::error_code error;
        return or_throw(write_some(buffers, error), error, "write");
    }

    // What asio::ssl::stream and beast::websocket::stream ask of the layer below.

    /// They make timers with it, which only their asynchronous calls use. Nothing runs it.
    static executor_type get_executor() {
        static auto* const unused = new boost::asio::io_context; // goroutines outlive statics
        return unused->get_executor();
    }
    asio_stream& lowest_layer() noexcept { return *this; }
    [[nodiscard]] const asio_stream& lowest_layer() const noexcept { return *this; }

    friend void beast_close_socket(asio_stream& stream) { stream.stream_.close(stream.site_); }

    /// Ends a WebSocket. The server goes first; each waits a while for the other's end.
    friend void teardown(boost::beast::role_type role, asio_stream& stream,
                         boost::system::error_code& error) {
        const connection& link = stream.stream_;
        const cancel_scope patience = with_timeout(stream.context_, std::chrono::seconds(5));
        if (role == boost::beast::role_type::server) static_cast<void>(link.close_write());
        for (std::array<char, 512> ignored; link.read(patience, ignored, stream.site_);) {
        }
        link.close(stream.site_);
        error = {};
    }

private:
    static boost::system::error_code translate(std::error_code code) noexcept {
        namespace known = boost::asio::error;
        if (code == errc::end_of_stream) return known::eof;
        if (code == gort::errc::cancelled) return known::operation_aborted;
        if (code == gort::errc::deadline_exceeded) return known::timed_out;
        if (code == gort::errc::closed) return known::bad_descriptor;
        return {code.value(), boost::system::system_category()};
    }

    static std::size_t or_throw(std::size_t size, const boost::system::error_code& error,
                                const char* what) {
        if (error) throw boost::system::system_error(error, what);
        return size;
    }

    connection stream_;
    context context_;
    site site_;
};

} // namespace gort::net
