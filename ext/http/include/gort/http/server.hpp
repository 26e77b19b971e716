// Serving requests until a context is done.
#pragma once

#include <gort/clock.hpp>
#include <gort/context.hpp>
#include <gort/error.hpp>
#include <gort/go.hpp>
#include <gort/http/handler.hpp>
#include <gort/http/tls.hpp>
#include <gort/net/connection.hpp>
#include <gort/net/listener.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

namespace gort::http {

/// For a timeout that never passes.
inline constexpr interval never = clock::duration::max();

// NOLINTBEGIN(readability-redundant-member-init): any may be left out
struct options {
    /// For a request's head, from its first byte. For a connection's first request it runs from the
    /// accept, and takes in the TLS handshake.
    interval header_timeout = std::chrono::seconds(10);
    /// Between requests.
    interval idle_timeout = std::chrono::seconds(60);
    /// How long a client may keep the server waiting for each 16 KiB of a body, in either
    /// direction. The handler's own time does not count, so a response may take as long as it
    /// likes.
    interval stall_timeout = std::chrono::seconds(30);
    /// The deadline of a request's context.
    interval handler_timeout = never;
    /// How long requests in flight have to finish, once the server is told to stop.
    interval shutdown_timeout = std::chrono::seconds(30);

    /// The request line and the headers together.
    std::size_t max_header_size = std::size_t{32} << 10;
    std::uint64_t max_body_size = std::uint64_t{8} << 20;
    /// Further clients wait for their turn.
    std::size_t max_connections = 10'000;
    /// Of the goroutines that handlers run on.
    std::size_t stack_size = default_stack_size;

    tls_identity tls = {};

    /// Told, in one line, of each handler that failed; by default it goes to standard error. Calls
    /// may overlap.
    std::function<void(std::string_view)> log = {};
};
// NOLINTEND(readability-redundant-member-init)

/// Serves `door` until `running` is done. Then it closes `door`, lets the requests in flight
/// finish, and returns once every handler has. It fails with errc::deadline_exceeded if some had to
/// be cut short, or with the error that ended accepting. Throws std::invalid_argument for an option
/// that is out of range.
[[nodiscard]] result<void> serve(const context& running, const net::listener& door,
                                 const handler& answer, const options& settings = {});

/// The same for one connection, on the caller's stack, until it ends. With net::memory_pair() this
/// works in a simulation.
[[nodiscard]] result<void> serve(const context& running, const net::connection& client,
                                 const handler& answer, const options& settings = {});

} // namespace gort::http
