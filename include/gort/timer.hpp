// Timers and tickers.
//
//     gort::ticker heartbeat(1s);
//     for (gort::clock::time_point due : heartbeat.channel()) beat(due);
//
// Both are cheap shared handles. Their channels report size and capacity 0, are never closed, and
// deliver the time at which the value was due. After stop() or reset() returns, no value of the
// earlier setting can be received. One that nobody waits on costs no wake-ups, and is freed with
// its last handle or channel, so it need not be stopped.
#pragma once

#include <gort/chan.hpp>
#include <gort/clock.hpp>

#include <concepts>
#include <functional>
#include <memory>
#include <source_location>
#include <type_traits>
#include <utility>

namespace gort {

namespace detail {
class callback_timer;
}

class timer;

/// Runs `function` as a new goroutine, `length` from now, even if the timer's handle is dropped. A
/// reset() after that runs it again, perhaps while the first run goes on.
template <class F>
timer after_func(interval length, F&& function,
                 std::source_location site = std::source_location::current());

class timer {
public:
    /// A stopped timer.
    timer();
    explicit timer(interval length);

    /// Nil for a timer made by after_func.
    [[nodiscard]] const recv_chan<clock::time_point>& channel() const noexcept { return channel_; }

    /// True if the timer was pending: its value had not been received, or its callback had not been
    /// started. Does not wait for a callback that is running.
    bool stop() const; // NOLINT(modernize-use-nodiscard): the answer is seldom needed

    /// Makes the timer due `length` from now. Returns what stop() would have.
    bool reset(interval length) const; // NOLINT(modernize-use-nodiscard): as stop()

private:
    template <class F>
    friend timer after_func(interval length, F&& function, std::source_location site);
    timer(interval length, std::move_only_function<void()> callback, std::source_location site);

    recv_chan<clock::time_point> channel_;
    std::shared_ptr<detail::callback_timer> callback_;
};

/// Ticks on a fixed grid. A slow reader gets one tick, stamped with the earliest time it missed.
class ticker {
public:
    /// Throws std::invalid_argument unless the period is positive.
    explicit ticker(interval period);

    [[nodiscard]] const recv_chan<clock::time_point>& channel() const noexcept { return channel_; }
    void stop() const;
    /// Starts a new grid from now, also on a stopped ticker.
    void reset(interval period) const;

private:
    recv_chan<clock::time_point> channel_;
};

/// A channel that delivers one value, `length` from now.
[[nodiscard]] recv_chan<clock::time_point> after(interval length);

template <class F>
timer after_func(interval length, F&& function, std::source_location site) {
    static_assert(std::invocable<std::decay_t<F>&>, "after_func's function takes no arguments");
    return {length, std::forward<F>(function), site};
}

} // namespace gort
