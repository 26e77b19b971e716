// The happens-before edges of channels, as the race detector is told them.
//
// Each slot and each parked waiter has two addresses, one for each direction. "Before" and "after"
// bracket the move of the value, which for an object is code that the detector checks.
#pragma once

#include "chan/channel.hpp"
#include "stack/sanitizers.hpp"

#include <cstddef>

namespace gort::detail::race_edges {

inline const std::byte* answer(const void* address) noexcept {
    return static_cast<const std::byte*>(address) + 1;
}

// A send comes before its receive, and that before the next send into the slot completes.
inline void after_store(const void* slot) noexcept {
    sanitizers::release(slot);
    sanitizers::acquire(answer(slot));
}
inline void before_load(const void* slot) noexcept {
    sanitizers::release(answer(slot));
    sanitizers::acquire(slot);
}

// A waker acts for a parked partner, on the partner's memory.
inline void before_parking(const wait_link& own) noexcept {
    sanitizers::release(&own);
}
inline void before_serving(const wait_link& partner) noexcept {
    sanitizers::acquire(&partner);
}
inline void after_serving(const wait_link& partner) noexcept {
    sanitizers::release(answer(&partner));
}
// `target` may be gone by now; only its address is used.
inline void after_waking(const channel* target, const wait_link& own) noexcept {
    sanitizers::acquire(answer(&own));
    sanitizers::acquire(&target->feed);
}

// A close comes before an operation that reports it, and the setting of a feed before its values.
inline void before_closing(const channel& target) noexcept {
    sanitizers::release(&target.closed);
}
inline void after_seeing_closed(const channel& target) noexcept {
    sanitizers::acquire(&target.closed);
}
inline void before_setting_feed(const channel& target) noexcept {
    sanitizers::release(&target.feed);
}
inline void after_being_fed(const channel& target) noexcept {
    sanitizers::acquire(&target.feed);
}

} // namespace gort::detail::race_edges
