// Signals as a context or a channel.
//
//     const gort::cancel_scope running = gort::with_signals({}, {SIGINT, SIGTERM});
//     serve(running);
//
// While a signal is watched, gort's handler replaces the earlier disposition, and every watch of it
// is told. When the last one ends, that disposition is back. Interrupted system calls restart where
// Linux allows it. A signal that all threads block does not arrive, and none arrives in a
// simulation.
#pragma once

#include <gort/chan.hpp>
#include <gort/context.hpp>

#include <csignal>
#include <initializer_list>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <vector>

namespace gort {

namespace detail {
class signal_listener;
}

/// The cause of a context that a signal ended.
class signal_error : public std::runtime_error {
public:
    explicit signal_error(int number);
    [[nodiscard]] int number() const noexcept { return number_; }

private:
    int number_;
};

/// Like with_cancel, and also cancelled by any of `signals`. The watch ends once the context is
/// done, so a second Ctrl-C has its usual effect. Throws as signal_watch does.
cancel_scope with_signals(const context& parent,
                          const std::vector<int>& signals = {SIGINT, SIGTERM},
                          std::source_location site = std::source_location::current());
void with_signals(const cancel_scope&& temporary, const std::vector<int>& = {}) = delete;

class [[nodiscard]] signal_watch {
public:
    /// Throws std::invalid_argument for a signal that cannot be caught, that reports a fault, or
    /// that gort itself uses (SIGURG).
    explicit signal_watch(const std::vector<int>& signals);
    signal_watch(std::initializer_list<int> signals) : signal_watch(std::vector<int>(signals)) {}
    signal_watch(signal_watch&& other) noexcept;
    signal_watch& operator=(signal_watch&& other) noexcept;
    /// Ends the watch, and closes the channel.
    ~signal_watch();

    /// The signals' numbers. Repeats of one that has not been received yet merge with it, so no
    /// signal can crowd another out.
    [[nodiscard]] const recv_chan<int>& channel() const noexcept { return channel_; }

private:
    recv_chan<int> channel_;
    std::unique_ptr<detail::signal_listener> listener_;
};

} // namespace gort
