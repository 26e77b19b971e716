// One connection at a time, and the requests that wait on it.
//
// A request lives on its caller's stack, and has a place in `unsent_` and then in `in_flight_`.
// Whatever ends it while it is unsent, it has not run; it may also outlast the connection, and go
// on the next. Once in flight it is never sent again. A caller that gives up leaves its place
// behind, empty, so that the reply is still counted and dropped.
//
// Callers that are answered together are woken in a relay: each wakes the next, and the last the
// reader, which writes what they have asked meanwhile. With one goroutine runnable at a time they
// stay on one core. Waking all at once spreads them over cores, where they fight for the lock, and
// halves the rate. But a relay is serial, so the first caller to find it late wakes all the rest.
#pragma once

#include "dialer.hpp"

#include <gort/chan.hpp>
#include <gort/condition_variable.hpp>
#include <gort/context.hpp>
#include <gort/mutex.hpp>
#include <gort/wait_group.hpp>

#include <deque>
#include <memory>
#include <optional>
#include <source_location>
#include <span>
#include <string_view>
#include <vector>

namespace gort::redis::detail {

struct request {
    std::string_view bytes;
    /// One for each command in `bytes`; at least one.
    std::span<reply> replies;
    bool may_block = false;
    std::source_location site;
};

class link {
public:
    link(std::shared_ptr<dialer> source, bool reconnects);
    ~link() { close(); }

    [[nodiscard]] result<void> exchange(const context& ctx, const request& asked);
    void close();

private:
    struct caller;
    enum class relay_end : std::uint8_t { on_time, late };
    struct place {
        caller* waiting; // null if it has given up
        std::size_t replies_owed;
        bool may_block;
    };

    [[nodiscard]] bool withdraw(caller& self, std::error_code why);
    void wake(std::span<caller* const> answered);
    void hand_on(std::span<caller* const> relay, clock::time_point late_at);
    void write_after_relay();

    void keep_connected();
    [[nodiscard]] error converse(const net::connection& server);
    void write_requests(const net::connection& server);
    void forget_written(std::size_t count);
    [[nodiscard]] error read_replies(const net::connection& server);
    [[nodiscard]] bool deliver(std::span<reply> replies, std::vector<caller*>& answered);

    // These need the lock.
    [[nodiscard]] bool has_output() const { return !unsent_.empty() || !batch_.empty(); }
    void take_batch();
    void restart_reply_timeout();
    static void fail_all(std::deque<place>& places, const error& why);

    const std::shared_ptr<dialer> dialer_;
    const bool reconnects_;
    const cancel_scope open_ = with_cancel({});

    mutex lock_;
    condition_variable changed_; // `unsent_` is no longer empty, or `server_` has gone
    std::deque<place> unsent_;
    std::deque<place> in_flight_;
    net::connection server_; // empty unless requests may be written to it
    std::optional<error> ended_;
    bool relaying_ = false;
    bool writer_is_idle_ = false;

    // In flight, and not yet written. The writer's unless it is idle, and then a relaying reader's.
    std::string batch_;

    // The reader's.
    const chan<relay_end> relay_ended_{1};
    int reads_without_relay_ = 0;

    wait_group keeper_;
};

} // namespace gort::redis::detail
