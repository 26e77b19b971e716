// Metrics, health, the goroutine dump, profiles and traces over HTTP. Link gort::debug_server.
//
//     const gort::debug_server debug; // http://127.0.0.1:6060/ lists the pages
//
// Whoever can connect sees the program's insides and can slow it down. There is no login.
#pragma once

#include <gort/context.hpp>
#include <gort/http/handler.hpp>
#include <gort/net/address.hpp>
#include <gort/prometheus.hpp>
#include <gort/trace.hpp>
#include <gort/wait_group.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace gort {

/// What these point to must outlive the server.
// NOLINTBEGIN(readability-redundant-member-init): any may be left out
struct debug_options {
    /// For /metrics. Null means prometheus::default_registry().
    const prometheus::registry* metrics = nullptr;
    /// For /healthz: returns what is wrong, or nothing. Calls may overlap.
    std::function<std::string(const context&)> health = {};
    /// For /debug/flight.
    const flight_recorder* flight = nullptr;
    /// A trace for /debug/trace ends early once it has passed this size.
    std::uint64_t max_trace_bytes = std::uint64_t{256} << 20;
};
// NOLINTEND(readability-redundant-member-init)

/// Serves the pages for as long as it lives.
class [[nodiscard]] debug_server {
public:
    static constexpr std::string_view default_address = "127.0.0.1:6060";

    /// `where` is as net::listen takes it. Throws std::system_error if it cannot listen there.
    explicit debug_server(std::string_view where = default_address, debug_options options = {});
    debug_server(const debug_server&) = delete;
    debug_server& operator=(const debug_server&) = delete;
    /// Gives requests in flight a second, and then cuts them short.
    ~debug_server();

    /// With the port that the kernel chose, if it was asked to.
    [[nodiscard]] const net::address& address() const noexcept { return address_; }

private:
    net::address address_;
    cancel_scope running_ = with_cancel({});
    wait_group served_;
};

/// The same pages for a server of the program's own, which may put TLS or a login in front.
[[nodiscard]] http::handler debug_handler(debug_options options = {});

} // namespace gort
