// Datagrams to and from any address. To talk to one peer only, dial() it instead.
//
//     const auto port = gort::net::listen_packet(gort::net::udp, "127.0.0.1:7000");
//     std::array<char, 1500> bytes;
//     while (const auto got = port->receive_from(ctx, bytes)) {
//         std::ignore = port->send_to(ctx, {bytes.data(), got->size}, got->sender);
//     }
#pragma once

#include <gort/context.hpp>
#include <gort/net/buffer.hpp>
#include <gort/net/socket.hpp>

#include <cstddef>
#include <source_location>
#include <string_view>

namespace gort::net {

struct datagram {
    std::size_t size = 0;
    address sender;
    bool truncated = false; ///< It was longer than the buffer, and the rest is lost.
};

class packet_socket : public socket {
public:
    using site = std::source_location;

    packet_socket() = default;

    /// Takes over a datagram socket, as connection::adopt() does a connected one.
    [[nodiscard]] static setup_result<packet_socket> adopt(int descriptor);

    [[nodiscard]] result<datagram> receive_from(const context& ctx, mutable_buffer into,
                                                site where = site::current()) const;
    [[nodiscard]] result<datagram> receive_from(mutable_buffer into,
                                                site where = site::current()) const {
        return receive_from({}, into, where);
    }

    /// Sends all of `bytes`, or nothing.
    [[nodiscard]] result<void> send_to(const context& ctx, const_buffer bytes, const address& to,
                                       site where = site::current()) const;
    [[nodiscard]] result<void> send_to(const_buffer bytes, const address& to,
                                       site where = site::current()) const {
        return send_to({}, bytes, to, where);
    }
};

/// Like listen(), for udp and unix_datagram.
[[nodiscard]] setup_result<packet_socket>
listen_packet(const context& ctx, protocol kind, std::string_view where,
              listen_options options = {},
              std::source_location site = std::source_location::current());

[[nodiscard]] inline setup_result<packet_socket>
listen_packet(protocol kind, std::string_view where, listen_options options = {},
              std::source_location site = std::source_location::current()) {
    return listen_packet({}, kind, where, options, site);
}

} // namespace gort::net
