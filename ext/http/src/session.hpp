// The life of one connection.
#pragma once

#include <gort/http/server.hpp>

#include <atomic>

namespace gort::http::detail {

/// What a server's connections share. Every request reads it, so it is on cache lines apart from
/// the rest of the acceptor's stack.
struct alignas(64) service {
    const handler& answer;
    const options& settings;
    /// Done: take no further request.
    context running;
    /// Done: give up on those in flight.
    context alive;
    /// A client is waiting for a connection to end.
    std::atomic<bool> crowded{false};
    /// A request was in flight when `alive` ended.
    std::atomic<bool> has_cut_short{false};
};

/// Answers requests until the connection can carry no more, and closes it.
void run_session(service& server, const net::connection& client) noexcept;

} // namespace gort::http::detail
