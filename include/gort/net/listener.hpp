// Accepting connections.
//
//     const auto door = gort::net::listen(gort::net::tcp, "127.0.0.1:7000");
//     if (!door) return std::unexpected(door.error());
//     while (auto client = door->accept(ctx)) gort::go(serve, *std::move(client));
#pragma once

#include <gort/context.hpp>
#include <gort/net/connection.hpp>
#include <gort/net/socket.hpp>

#include <source_location>
#include <string_view>

namespace gort::net {

class listener : public socket {
public:
    listener() = default;

    /// Takes over a listening socket, as connection::adopt() does a connected one.
    [[nodiscard]] static setup_result<listener> adopt(int descriptor);

    /// Follows the read deadline. While the process is out of descriptors it waits for one, and
    /// says so once on standard error; so an error means that the accept loop should end.
    [[nodiscard]] result<connection>
    accept(const context& ctx, std::source_location site = std::source_location::current()) const;
    [[nodiscard]] result<connection>
    accept(std::source_location site = std::source_location::current()) const {
        return accept({}, site);
    }
};

/// With no host it listens on every interface, and with port 0 on a free port, which
/// local_address() tells. Closing a Unix listener removes its file. `ctx` bounds the name look-up.
[[nodiscard]] setup_result<listener>
listen(const context& ctx, protocol kind, std::string_view where, listen_options options = {},
       std::source_location site = std::source_location::current());

[[nodiscard]] inline setup_result<listener>
listen(protocol kind, std::string_view where, listen_options options = {},
       std::source_location site = std::source_location::current()) {
    return listen({}, kind, where, options, site);
}

} // namespace gort::net
