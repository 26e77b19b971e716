// A channel's state.
//
// Invariants, under the lock and while it is not busy:
//   - receivers wait only if the buffer is empty, and senders only if it is full;
//   - both wait at once only for a select that offers both directions;
//   - once it is closed no one enlists, and those still enlisted are about to be released.
//
// Moving an object runs users' code, which may throw or park, so it happens with the lock released
// and the channel marked busy. Other operations wait for that to end, and so each still takes
// effect at one instant. Buffered objects live in cells of their own and the ring holds pointers,
// so that a moved-from object can be destroyed after the operation, when its destructor may use the
// channel. None of this is needed for objects that are plainly movable, which lie in the ring.
#pragma once

#include "base/published.hpp"
#include "base/system.hpp"
#include "chan/cells.hpp"
#include "sched/processor_bias.hpp"
#include "sched/wait.hpp"

#include <gort/detail/channel.hpp>
#include <gort/detail/wait_list.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gort::detail {

/// Makes the values of a channel that has no senders, such as a timer's. Elements are words.
class channel_feed {
public:
    virtual ~channel_feed() = default;

    /// A glance, without the lock.
    virtual bool ready(const runtime_call& call) noexcept = 0;

    // Under the channel's lock.
    /// Serves those who wait first; then, if there is still a value, gives it to the caller.
    virtual bool take(runtime_call& call, wake_list& woken, void* sink) noexcept = 0;
    virtual void receivers_changed(runtime_call& call) noexcept = 0;
};

using channel_lock = biased_lock<processors_as_users>;

struct alignas(cache_line) channel {
    // The first line is all that a buffered operation touches, besides its slot.
    channel_lock lock;
    std::uint32_t stride = 0; // zero for elements that need no storage
    published<bool> closed;
    published<bool> busy;
    element_kind kind = element_kind::word;
    bool is_fed = false;
    published<std::size_t> count;
    std::size_t capacity = 0;
    std::size_t head = 0;
    std::size_t tail = 0;
    wait_list senders;
    wait_list receivers;

    std::atomic<std::size_t> references{1};
    const element_type* type = nullptr;
    channel_feed* feed = nullptr; // lives where the ring would
    std::uint64_t made_in = 0;    // a simulation's run
    wait_list stalled;            // until it is no longer busy
    spare_cells spares;
    void* allocation = nullptr;
    bias_seat* passer = nullptr; // see lock_for()

    std::byte* ring() noexcept { return reinterpret_cast<std::byte*>(this + 1); }

    std::byte* head_slot() noexcept { return ring() + (head * stride); }
    std::byte* tail_slot() noexcept { return ring() + (tail * stride); }

    void push_slot() noexcept {
        tail = tail + 1 == capacity ? 0 : tail + 1;
        count = count + 1;
    }
    void pop_slot() noexcept {
        head = head + 1 == capacity ? 0 : head + 1;
        count = count - 1;
    }
};

static_assert(sizeof(channel) == 2 * cache_line);

/// Takes the lock, or passes it if the caller is favoured. Words have paths of their own for that.
template <element_kind Kind>
[[gnu::always_inline]] inline void lock_for(const runtime_call& call, channel& target) noexcept {
    const worker* self = call.thread();
    if (Kind == element_kind::word || self == nullptr || self->alerts.load(relaxed) != 0) {
        target.lock.lock();
    } else if (target.lock.try_pass(self->ticket)) {
        target.passer = self->ticket.seat;
    } else {
        target.lock.lock();
        if (target.capacity != 0) target.lock.court(self->held->index);
    }
}

/// Ends either, or a plain lock().
template <element_kind Kind>
[[gnu::always_inline]] inline void unlock_for(channel& target) noexcept {
    if (Kind != element_kind::word && target.passer != nullptr) {
        bias_ticket{.seat = std::exchange(target.passer, nullptr)}.end_passing();
    } else {
        target.lock.unlock();
    }
}

// For a channel of words that the caller has to itself. False unless only the buffer is concerned.

[[gnu::always_inline]] inline bool try_push(channel& target, std::uint64_t word) noexcept {
    if (target.count == target.capacity || has_waiters(target.receivers) || target.closed)
        [[unlikely]] {
        return false;
    }
    std::byte* slot = target.tail_slot();
    target.push_slot();
    std::memcpy(slot, &word, sizeof word);
    return true;
}

[[gnu::always_inline]] inline bool try_pop(channel& target, std::uint64_t& word) noexcept {
    if (target.count == 0 || has_waiters(target.senders)) [[unlikely]]
        return false;
    word = from_bytes<std::uint64_t>(target.head_slot());
    target.pop_slot();
    return true;
}

/// An unbuffered channel of words, with room for a feed of `feed_size` bytes in place of its ring.
channel& make_fed_channel(const element_type& type, std::size_t feed_size);

/// Many waiters are woken in batches, so that a lock is held briefly and each waiter is woken while
/// it is in the cache.
inline constexpr std::size_t wake_batch = 64;

/// Releases a batch of a closed channel's waiters, and its lock. True if none is left.
bool release_some_waiters(runtime_call& call, channel& target, wake_cause cause) noexcept;

/// For observed calls, before locking: a simulation logs `action`, or refuses another's channel.
void observe_use(runtime_call& call, const channel& target, const char* action,
                 std::source_location site) noexcept;

} // namespace gort::detail
