#include <gort/timer.hpp>

#include "time/callback_timer.hpp"
#include "time/timer_feed.hpp"

#include <stdexcept>

namespace gort {

using detail::timer_feed;

timer::timer() : channel_(timer_feed::make_channel()) {}

timer::timer(interval length) : timer() {
    reset(length);
}

timer::timer(interval length, std::move_only_function<void()> callback, std::source_location site) {
    if (!callback) throw std::invalid_argument("gort: after_func was given an empty function");
    callback_ = detail::callback_timer::make(std::move(callback), site);
    reset(length);
}

bool timer::stop() const {
    return callback_ ? callback_->stop() : timer_feed::of(channel_).stop();
}

bool timer::reset(interval length) const {
    const detail::nanos delay = length.length().count();
    return callback_ ? callback_->start(delay) : timer_feed::of(channel_).start(delay, 0);
}

ticker::ticker(interval period) : channel_(timer_feed::make_channel()) {
    reset(period);
}

void ticker::stop() const {
    timer_feed::of(channel_).stop();
}

void ticker::reset(interval period) const {
    const detail::nanos length = period.length().count();
    if (length == 0) throw std::invalid_argument("gort: a ticker's period must be positive");
    timer_feed::of(channel_).start(length, length);
}

recv_chan<clock::time_point> after(interval length) {
    recv_chan<clock::time_point> made = timer_feed::make_channel();
    timer_feed::of(made).start(length.length().count(), 0);
    return made;
}

} // namespace gort
