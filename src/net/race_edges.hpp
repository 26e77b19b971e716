// The happens-before edges of sockets, as the race detector is told them.
#pragma once

#include "stack/sanitizers.hpp"

namespace gort::detail::race_edges {

// Which socket is whose peer is unknown, and bytes may travel through other processes. So anything
// that is sent comes before anything that is received later; a connect and a close count as sent.
inline constinit char the_network = 0;

inline void before_sending() noexcept {
    sanitizers::release(&the_network);
}
inline void after_receiving() noexcept {
    sanitizers::acquire(&the_network);
}

// A close, or the setting of a deadline, comes before a call that reports it.
inline void before_interrupting(const void* socket) noexcept {
    sanitizers::release(socket);
}
inline void after_being_interrupted(const void* socket) noexcept {
    sanitizers::acquire(socket);
}

} // namespace gort::detail::race_edges
