// A connection's bytes as they travel, below any TLS: time limits, and noticing a hang-up.
#pragma once

#include "alarm.hpp"

#include <gort/context.hpp>
#include <gort/net/connection.hpp>
#include <gort/wait_group.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace gort::http::detail {

/// A body must move this far within options::stall_timeout.
inline constexpr std::size_t least_progress = std::size_t{16} << 10;

/// Whether the kernel holds bytes, or a connection, that have not been taken.
bool has_input(const net::socket& socket) noexcept;

class wire {
public:
    /// Every call gives up when `alive` is done.
    wire(const net::connection& client, const context& alive, interval stall_timeout)
        : client_(client), alive_(with_cancel(alive)), stall_timeout_(stall_timeout) {}
    wire(const wire&) = delete;
    wire& operator=(const wire&) = delete;
    ~wire() { stop_watching(); }

    [[nodiscard]] const net::connection& client() const noexcept { return client_; }
    [[nodiscard]] const context& alive() const noexcept { return alive_; }
    [[nodiscard]] std::uint64_t bytes_received() const noexcept { return received_; }

    [[gnu::always_inline]] inline result<std::size_t>
    read(const context& ctx, clock::time_point deadline, net::mutable_buffer into);
    /// Uses up `pieces`. After a failure, alive() is done.
    [[gnu::always_inline]] inline result<void> write(std::span<net::const_buffer> pieces);

    /// Until stop_watching() or the next read, a goroutine reads ahead, and cancels `request` if
    /// the client hangs up.
    void watch(const cancel_scope& request);
    void stop_watching() noexcept;

    /// Closing with input unread would reset the connection, and so lose what is on its way out.
    /// This ends the output, and discards input for a while.
    void linger();

private:
    static constexpr int rounds_of_patience = 8;

    std::size_t take_read_ahead(net::mutable_buffer into);
    net::transfer_result write_for_a_round(std::span<const net::const_buffer> pieces);
    result<void> keep_writing(std::span<net::const_buffer> pieces, net::transfer_result sent);
    void read_ahead(const context& watching, const cancel_scope& request);

    const net::connection& client_;
    cancel_scope alive_; // this connection's own, so that waiting on it contends with no other
    interval stall_timeout_;
    std::uint64_t received_ = 0;
    alarm write_alarm_{client_, &net::socket::set_write_deadline};
    // These two are the watcher's while it runs.
    alarm read_alarm_{client_, &net::socket::set_read_deadline};
    std::string ahead_;
    std::optional<cancel_scope> watching_;
    wait_group watcher_;
};

// A system call can leave the processor unable to predict returns, so the usual paths to one add no
// frames.

result<std::size_t> wire::read(const context& ctx, clock::time_point deadline,
                               net::mutable_buffer into) {
    if (watching_) stop_watching();
    if (!ahead_.empty()) return take_read_ahead(into);
    for (;;) {
        read_alarm_.ring_by(deadline);
        const result<std::size_t> size = client_.read(ctx, into);
        received_ += size.value_or(0);
        if (size || size.error() != errc::deadline_exceeded || ctx.err()) return size;
        read_alarm_.silence();
        if (clock::now() >= deadline) return size;
    }
}

[[gnu::always_inline]] inline net::transfer_result
wire::write_for_a_round(std::span<const net::const_buffer> pieces) {
    if (!write_alarm_.is_set()) {
        write_alarm_.ring_by(clock::now() + stall_timeout_.length() / rounds_of_patience);
    }
    return client_.write_vectored(alive_, pieces);
}

result<void> wire::write(std::span<net::const_buffer> pieces) {
    const net::transfer_result sent = write_for_a_round(pieces);
    return sent ? result<void>() : keep_writing(pieces, sent);
}

} // namespace gort::http::detail
