// A connection's bytes as HTTP sees them, with or without TLS.
#pragma once

#include "tls.hpp"
#include "wire.hpp"

#include <gort/http/server.hpp>

#include <optional>

namespace gort::http::detail {

class transport {
public:
    transport(const net::connection& client, const context& alive, const options& settings)
        : wire_(client, alive, settings.stall_timeout) {
        if (settings.tls) tls_.emplace(settings.tls, wire_);
    }

    [[nodiscard]] wire& raw() noexcept { return wire_; }
    [[nodiscard]] bool is_tls() const noexcept { return tls_.has_value(); }

    [[gnu::always_inline]] result<std::size_t> read(const context& ctx, clock::time_point deadline,
                                                    net::mutable_buffer into) {
        return tls_ ? tls_->read(ctx, deadline, into) : wire_.read(ctx, deadline, into);
    }

    /// Uses up `pieces`.
    [[gnu::always_inline]] result<void> write(std::span<net::const_buffer> pieces) {
        return tls_ ? tls_->write(pieces) : wire_.write(pieces);
    }

    /// Marks the end of the output as intended.
    void say_goodbye() {
        if (tls_) tls_->say_goodbye();
    }

private:
    wire wire_;
    std::optional<tls_session> tls_;
};

} // namespace gort::http::detail
