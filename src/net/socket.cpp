#include <gort/net/socket.hpp>

#include "net/socket_state.hpp"

namespace gort::net {

using namespace detail;

bool socket::close(std::source_location site) const noexcept {
    const socket kept(*this); // a call that this ends may drop the last other handle
    return kept && kept.state_->close(site);
}

bool socket::set_deadline(clock::time_point deadline) const noexcept {
    const socket kept(*this);
    return kept.set_read_deadline(deadline) && kept.set_write_deadline(deadline);
}

bool socket::set_read_deadline(clock::time_point deadline) const noexcept {
    return state_ != nullptr &&
           state_->file.set_deadline(io_side::read, deadline.time_since_epoch().count());
}

bool socket::set_write_deadline(clock::time_point deadline) const noexcept {
    return state_ != nullptr &&
           state_->file.set_deadline(io_side::write, deadline.time_since_epoch().count());
}

address socket::local_address() const noexcept {
    return state_ != nullptr ? state_->local : address();
}

result<void> socket::set_read_buffer(int bytes) const noexcept {
    return set_option(SOL_SOCKET, SO_RCVBUF, bytes);
}

result<void> socket::set_write_buffer(int bytes) const noexcept {
    return set_option(SOL_SOCKET, SO_SNDBUF, bytes);
}

result<void> socket::set_option(int level, int name, const void* value,
                                std::size_t size) const noexcept {
    return with_number(*this, [&](int number) {
        return system_call(SYS_setsockopt, number, level, name, value, size);
    });
}

result<int> socket::option(int level, int name) const noexcept {
    int value = 0;
    socklen_t size = sizeof value;
    const result<void> outcome = with_number(
        *this,
        [&](int number) { return system_call(SYS_getsockopt, number, level, name, &value, &size); },
        [](const memory_end&) { return long{-ENOPROTOOPT}; });
    if (!outcome) return std::unexpected(outcome.error());
    return value;
}

int socket::native_handle() const noexcept {
    return state_ != nullptr && !state_->file.is_closed() ? state_->file.number() : -1;
}

} // namespace gort::net
