#include <gort/http/server.hpp>

#include "session.hpp"
#include "wire.hpp"

#include <gort/semaphore.hpp>
#include <gort/wait_group.hpp>

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <deque>
#include <stdexcept>

namespace gort::http {
namespace detail {
namespace {

void check_settings(const handler& answer, const options& settings) {
    const auto require = [](bool holds, const char* rule) {
        if (!holds) throw std::invalid_argument(std::string("gort: an HTTP server's ") + rule);
    };
    require(static_cast<bool>(answer), "handler must not be empty");
    for (const interval timeout : {settings.header_timeout, settings.idle_timeout,
                                   settings.stall_timeout, settings.handler_timeout}) {
        require(timeout.length() > clock::duration::zero(),
                "timeouts must be positive; http::never turns one off");
    }
    require(settings.max_header_size >= 64 && settings.max_header_size <= std::size_t{16} << 20,
            "max_header_size must be from 64 bytes to 16 MiB");
    require(settings.max_connections > 0, "max_connections must be positive");
    require(settings.stack_size >= std::size_t{64} << 10 && settings.stack_size <= max_stack_size,
            "stack_size must be from 64 KiB to 1 GiB");
}

/// Calls `work`, which returns once its sessions have, and ends them if a shutdown takes too long.
template <class Work>
result<void> run_service(const context& running, const handler& answer, const options& settings,
                         Work work) {
    check_settings(answer, settings);
    const cancel_scope taking = with_cancel(running);
    const context values = without_cancel(running);
    const cancel_scope alive = with_cancel(values);
    service server{answer, settings, taking, alive};

    result<void> outcome;
    {
        const cancel_callback last_resort(taking, [&] {
            const cancel_scope patience = with_timeout(alive, settings.shutdown_timeout);
            static_cast<void>(patience.done().recv());
            alive.cancel();
        });
        try {
            outcome = work(server, taking);
        } catch (...) {
            alive.cancel();
            throw;
        }
        alive.cancel();
    }
    if (outcome && server.has_cut_short) return std::unexpected(errc::deadline_exceeded);
    return outcome;
}

/// How many connections wait in the kernel's queue. Zero unless it is TCP's.
std::size_t queue_length(const net::listener& door) noexcept {
    tcp_info state{};
    socklen_t size = sizeof state;
    if (::getsockopt(door.native_handle(), IPPROTO_TCP, TCP_INFO, &state, &size) != 0) return 0;
    return state.tcpi_unacked; // its meaning for a listener
}

class acceptor {
public:
    acceptor(service& server, const net::listener& door)
        : server_(server), door_(door), places_(static_cast<std::int64_t>(std::min<std::size_t>(
                                            server.settings.max_connections, INT64_MAX))) {}

    /// Returns the error that ended it.
    std::error_code admit_while_running() {
        for (;;) {
            result<net::connection> client = door_.accept(server_.running);
            if (!client) return client.error();
            waiting_.push_back(*std::move(client));
            if (const result<void> placed = await_place(server_.running); !placed) {
                return placed.error();
            }
            start_next();
        }
    }

    void admit_backlog() {
        take_backlog();
        door_.close();
        while (!waiting_.empty() && await_place(server_.alive)) start_next();
        if (!waiting_.empty()) server_.has_cut_short = true;
        waiting_.clear();
    }

private:
    /// Closing would reset the clients in the kernel's queue, whose requests have been sent. The
    /// queue may be refilled as fast as it empties, so latecomers are taken only for a while.
    void take_backlog() {
        constexpr std::size_t most = 65'536;
        const std::size_t owed = queue_length(door_);
        const clock::time_point last_call = clock::now() + std::chrono::seconds(5);
        for (std::size_t taken = 0;
             (taken < owed || (taken < most && clock::now() < last_call)) && has_input(door_);) {
            if (server_.alive.err()) {
                server_.has_cut_short = true;
                return;
            }
            // Accepting may need a descriptor that only serving these will free, so it waits
            // briefly.
            while (!waiting_.empty() && places_.try_acquire()) start_next();
            const cancel_scope brief = with_timeout(server_.alive, std::chrono::milliseconds(20));
            if (result<net::connection> client = door_.accept(brief)) {
                waiting_.push_back(*std::move(client));
                ++taken;
            } else if (!brief.err()) {
                return;
            }
        }
    }

    result<void> await_place(const context& limit) {
        if (places_.try_acquire()) return {};
        server_.crowded.store(true, std::memory_order_relaxed);
        const result<void> placed = places_.acquire(limit);
        server_.crowded.store(false, std::memory_order_relaxed);
        return placed;
    }

    /// In a place that has been acquired.
    void start_next() {
        net::connection client = std::move(waiting_.front());
        waiting_.pop_front();
        sessions_.go({.name = "http", .stack_size = server_.settings.stack_size},
                     [this, place = semaphore_guard(places_, 1, std::adopt_lock),
                      client = std::move(client)] { run_session(server_, client); });
    }

    service& server_;
    const net::listener& door_;
    semaphore places_;
    std::deque<net::connection> waiting_; // accepted, and with no place yet
    wait_group sessions_; // last, since its destructor waits for those that use the rest
};

} // namespace
} // namespace detail

result<void> serve(const context& running, const net::listener& door, const handler& answer,
                   const options& settings) {
    const auto work = [&](detail::service& server, const cancel_scope& taking) -> result<void> {
        detail::acceptor clients(server, door);
        std::error_code problem;
        try {
            problem = clients.admit_while_running();
        } catch (const std::bad_alloc&) {
            problem = std::make_error_code(std::errc::not_enough_memory);
        }
        const bool was_asked = static_cast<bool>(taking.err());
        taking.cancel();
        clients.admit_backlog();
        if (!was_asked) return std::unexpected(problem);
        return {};
    };
    return detail::run_service(running, answer, settings, work);
}

result<void> serve(const context& running, const net::connection& client, const handler& answer,
                   const options& settings) {
    const auto work = [&](detail::service& server, const cancel_scope& /*taking*/) {
        detail::run_session(server, client);
        return result<void>();
    };
    return detail::run_service(running, answer, settings, work);
}

} // namespace gort::http
