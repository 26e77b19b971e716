// A time limit for one direction of a socket, which costs nothing to put off.
//
// A socket's own deadline costs a timer and several readings of the clock for every wait. This sets
// one only when its timer rings, which may be early. So its owner, on errc::deadline_exceeded,
// calls silence() and decides whether to try again. One goroutine at a time may use it.
#pragma once

#include <gort/net/connection.hpp>
#include <gort/timer.hpp>

#include <optional>

namespace gort::http::detail {

class alarm {
public:
    using deadline_setter = bool (net::socket::*)(clock::time_point) const noexcept;

    alarm(const net::connection& client, deadline_setter set) noexcept
        : client_(client), set_(set) {}
    alarm(const alarm&) = delete;
    alarm& operator=(const alarm&) = delete;
    ~alarm() {
        if (timer_) timer_->stop();
    }

    /// True from ring_by() until silence(), even once it has rung.
    [[nodiscard]] bool is_set() const noexcept { return due_ != clock::time_point::max(); }

    void ring_by(clock::time_point latest) {
        if (latest < due_) [[unlikely]]
            wind(latest);
    }

    void silence() noexcept {
        (client_.*set_)(clock::time_point::max());
        due_ = clock::time_point::max();
    }

private:
    [[gnu::noinline]] void wind(clock::time_point due) {
        const interval length = due - clock::now();
        if (timer_) {
            timer_->reset(length);
        } else {
            timer_ = after_func(length, [client = client_, set = set_] { (client.*set)({}); });
        }
        due_ = due;
    }

    const net::connection& client_;
    deadline_setter set_;
    std::optional<timer> timer_;
    clock::time_point due_ = clock::time_point::max();
};

} // namespace gort::http::detail
