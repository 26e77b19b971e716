// A connected socket.
//
//     const auto server = gort::net::dial(ctx, gort::net::tcp, "localhost:7000");
//     if (!server) return std::unexpected(server.error());
//     if (const auto sent = server->write("hello\n"); !sent) return std::unexpected(sent.error());
//     std::array<char, 512> reply;
//     while (const auto size = server->read(reply)) std::cout.write(reply.data(), *size);
//
// Reads take turns, and so do writes, so the bytes of two writes never mix. A call that a deadline
// or a context ends leaves the connection usable. No call raises SIGPIPE.
#pragma once

#include <gort/clock.hpp>
#include <gort/context.hpp>
#include <gort/net/buffer.hpp>
#include <gort/net/error.hpp>
#include <gort/net/socket.hpp>

#include <chrono>
#include <cstddef>
#include <optional>
#include <source_location>
#include <span>
#include <string_view>
#include <utility>

namespace gort::net {

/// When TCP asks a silent peer whether it is still there.
struct keep_alive {
    std::chrono::seconds idle{15};
    std::chrono::seconds between_probes{15};
    int probes = 9;
};

class connection : public socket {
public:
    using site = std::source_location;

    connection() = default;

    /// Takes over a connected socket, and makes it non-blocking and close-on-exec. If this fails,
    /// the descriptor is still the caller's.
    [[nodiscard]] static setup_result<connection> adopt(int descriptor);

    /// Returns as soon as there are any bytes, or a datagram. At the end of a stream it fails with
    /// errc::end_of_stream.
    [[nodiscard]] result<std::size_t> read(const context& ctx, mutable_buffer into,
                                           site where = site::current()) const;
    [[nodiscard]] result<std::size_t> read(mutable_buffer into,
                                           site where = site::current()) const {
        return read({}, into, where);
    }

    /// Fills `into`. If the stream ends after some of it, the error is errc::truncated.
    [[nodiscard]] transfer_result read_exactly(const context& ctx, mutable_buffer into,
                                               site where = site::current()) const;
    [[nodiscard]] transfer_result read_exactly(mutable_buffer into,
                                               site where = site::current()) const {
        return read_exactly({}, into, where);
    }

    /// Writes all of `bytes`.
    [[nodiscard]] transfer_result write(const context& ctx, const_buffer bytes,
                                        site where = site::current()) const {
        return write_vectored(ctx, {&bytes, 1}, where);
    }
    [[nodiscard]] transfer_result write(const_buffer bytes, site where = site::current()) const {
        return write({}, bytes, where);
    }

    /// Writes all of `pieces` as one write, or one datagram, without copying them together.
    [[nodiscard]] transfer_result write_vectored(const context& ctx,
                                                 std::span<const const_buffer> pieces,
                                                 site where = site::current()) const;
    [[nodiscard]] transfer_result write_vectored(std::span<const const_buffer> pieces,
                                                 site where = site::current()) const {
        return write_vectored({}, pieces, where);
    }

    /// Half closes. After close_write() the peer reads the end of the stream, and can still answer.
    [[nodiscard]] result<void> close_write() const noexcept;
    [[nodiscard]] result<void> close_read() const noexcept;

    /// Also after a close.
    [[nodiscard]] address remote_address() const noexcept;

    /// TCP sends small writes at once unless this is turned off.
    [[nodiscard]] result<void> set_no_delay(bool wanted) const noexcept;
    /// It is on, with the default settings, unless this turns it off.
    [[nodiscard]] result<void> set_keep_alive(std::optional<keep_alive> settings) const noexcept;
    /// How long close() waits for unsent bytes; zero resets the connection. With none, the default,
    /// the kernel sends them afterwards.
    [[nodiscard]] result<void> set_linger(std::optional<std::chrono::seconds> limit) const noexcept;
};

/// Connects to the first of the target's addresses that answers. Each gets a share of the time that
/// `ctx` leaves, and those of the second family start 300 ms after the first. Once it has returned,
/// `ctx` has no effect on the connection.
[[nodiscard]] setup_result<connection>
dial(const context& ctx, protocol kind, std::string_view target,
     std::source_location site = std::source_location::current());

[[nodiscard]] inline setup_result<connection>
dial(protocol kind, std::string_view target,
     std::source_location site = std::source_location::current()) {
    return dial({}, kind, target, site);
}

/// The two ends of a stream that uses no descriptor, and so works in a simulation, where its reads
/// are sometimes short. Each direction buffers 64 KiB. It has no addresses, and ignores options.
[[nodiscard]] std::pair<connection, connection> memory_pair();

/// Two Unix sockets that are connected to each other. In a simulation, a stream is a memory_pair().
[[nodiscard]] setup_result<std::pair<connection, connection>>
connected_pair(protocol kind = protocol::unix_stream);

} // namespace gort::net
