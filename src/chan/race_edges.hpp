// The happens-before edges of channels, as the race detector is told them. For observed calls.
//
// An edge must run from one operation to one other, even when a third party does the moving for
// someone who is parked. So each operation stamps a token with its own past, and tokens change
// hands. Who uses a slot leaves its token there and is ordered after the one that it finds: a
// receiver finds its sender's, and a sender that of the receiver who emptied the slot. A parked
// operation keeps its token in its link, and on waking is ordered after what it finds there.
#pragma once

#include "chan/channel.hpp"
#include "stack/sanitizers.hpp"

#include <cstddef>

namespace gort::detail::race_edges {

/// Outside a call: the room that a channel needs behind its ring, zeroed, and how it gives back
/// what is there.
std::size_t table_size(std::size_t capacity, std::size_t stride) noexcept;
void clear_table(channel& dead) noexcept;

// Under the channel's lock. "Before" and "after" bracket the move of the value, which for an object
// is code that the detector checks.

/// The caller has filled the tail slot. With `sender`, it has done so for that parked one.
void after_store(channel& target, wait_link* sender) noexcept;
race_token* before_load(channel& target) noexcept;
void after_load(channel& target, race_token* own, bool moved) noexcept;

/// A waker moves a value to or from a parked partner's memory. Only without a buffer are the two
/// ordered both ways; with one, the move goes unchecked.
void before_serving(const channel& target, const wait_link& partner) noexcept;
void after_serving(const channel& target, wait_link& partner) noexcept;
/// A hand-over to a parked receiver still counts as the next use of the buffer.
void pass_through_slot(channel& target, wait_link& receiver) noexcept;

void before_parking(wait_link& own) noexcept;
/// `target` may be gone by now; only its address is used.
void after_waking(const channel* target, wait_link& own) noexcept;
/// For a link that did not win, once it is off its list.
void after_withdrawing(wait_link& own) noexcept;

// A close comes before an operation that reports it, and the setting of a feed before its values.
inline void before_closing(const channel& target) noexcept {
    sanitizers::release(&target.closed);
}
void before_releasing(const wait_link& waiting) noexcept;
inline void after_seeing_closed(const channel& target) noexcept {
    sanitizers::acquire(&target.closed);
}
inline void before_setting_feed(const channel& target) noexcept {
    sanitizers::release(&target.feed);
}
inline void after_being_fed(const channel& target) noexcept {
    sanitizers::acquire(&target.feed);
}

// A plain send that is unordered with a close is a race, since it may throw. The first of these
// is for outside a call.
inline void note_plain_send(const channel* target, const void* caller) noexcept {
    if (target != nullptr) sanitizers::pretend(sanitizers::access::read, &target->type, caller);
}
inline void note_close(const channel& target, const void* caller) noexcept {
    sanitizers::end_unchecked();
    sanitizers::pretend(sanitizers::access::write, &target.type, caller);
    sanitizers::begin_unchecked();
}

} // namespace gort::detail::race_edges
