// The channel of a timer or ticker.
//
// It holds no value, only the time at which the next is due, and makes the value when someone
// receives. So stop and reset leave nothing stale to drain, and the scheduler hears of the timer
// only while a receiver is parked.
#pragma once

#include "chan/channel.hpp"
#include "sched/timer_queue.hpp"

#include <gort/chan.hpp>
#include <gort/clock.hpp>

#include <atomic>

namespace gort::detail {

class timer_feed final : public channel_feed, private timer_entry {
public:
    /// A stopped timer.
    static recv_chan<clock::time_point> make_channel();
    static timer_feed& of(const recv_chan<clock::time_point>& handle);

    ~timer_feed() override;

    /// Each returns whether a value was pending. A period of zero makes one value.
    bool start(nanos delay, nanos period) noexcept;
    bool stop() noexcept;

private:
    timer_feed(channel& fed, scheduler& owner) noexcept : fed_(fed), owner_(owner) {}

    bool ready(const runtime_call& call) noexcept override;
    bool take(runtime_call& call, wake_list& woken, void* sink) noexcept override;
    void receivers_changed(runtime_call& call) noexcept override;
    bool claim() noexcept override;
    void fire(runtime_call& call) noexcept override;

    bool set(runtime_call& call, bool running, nanos due, nanos period) noexcept;
    void serve_receiver(runtime_call& call, wake_list& woken, nanos now) noexcept;
    void make_value(void* sink, nanos now) noexcept;

    channel& fed_;
    scheduler& owner_;
    std::atomic<unsigned> firing_{0};

    // Under the channel's lock.
    published<nanos> due_{never};
    nanos armed_for_ = never;
    nanos period_ = 0;
    bool running_ = false; // also if it is due never
};

} // namespace gort::detail
