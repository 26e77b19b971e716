#include "sync/exclusion.hpp"

#include "base/report.hpp"
#include "sync/contention.hpp"

#include <mutex>

namespace gort::detail::exclusion {
namespace {

constexpr nanos starvation_time = millisecond;

/// Collisions closer together than this mean that the lock is hardly ever free for long. Spinning
/// would then only drag it from core to core, so the loser parks and leaves the winner alone.
constexpr std::uint32_t saturation_time = microsecond;

bool spin_for_lock(const runtime_call& call, mutex_state& state, nanos now) noexcept {
    if (others_want_to_run(call) || !holder_may_be_running(call)) return false;
    const auto stamp = static_cast<std::uint32_t>(now);
    if (stamp - state.last_collision.exchange(stamp, relaxed) < saturation_time) return false;
    return spin_for(call, [&] { return state.word.load(relaxed) == unlocked && try_lock(state); });
}

/// Under the guard. Takes the lock, or else sees to it that the queue will be looked at.
bool lock_or_mark(mutex_state& state) noexcept {
    for (;;) {
        std::uint32_t seen = state.word.load(relaxed);
        if (seen == unlocked) {
            if (try_lock(state)) return true;
        } else if (seen == marked || state.waking ||
                   state.word.compare_exchange_weak(seen, marked, relaxed)) {
            return false;
        }
    }
}

/// Under the guard, by the holder, whose store nobody else can be racing.
void mark_if_needed(mutex_state& state) noexcept {
    state.word.store(has_waiters(state.waiters) && !state.waking ? marked : locked, relaxed);
}

} // namespace

bool wait_for_lock(runtime_call& call, mutex_state& state, const wait_limit& limit,
                   goroutine_state reason) noexcept {
    if (has_expired(call, limit)) return false;
    nanos since = call.now();
    if (spin_for_lock(call, state, since)) return true;

    for (bool was_woken = false;; was_woken = true) {
        std::unique_lock hold(state.guard);
        if (was_woken) state.waking = false;
        if (lock_or_mark(state)) {
            mark_if_needed(state);
            return true;
        }
        if (has_expired(call, limit)) return false;

        waiter waiting(call, wakers_of(limit), reason, limit.site);
        waiting.is_for(&state);
        wait_link link;
        enlist(state.waiters, link, waiting, &since);
        if (was_woken) {
            state.waiters.oldest.store(&link, relaxed); // the list is a ring: last becomes first
            state.starving = call.now() - since > starvation_time;
        }
        hold.unlock();

        if (!wait_within(call, waiting, link, limit)) {
            hold.lock();
            delist(state.waiters, link);
            return false;
        }
        if (waiting.outcome == wait_outcome::done) return true; // the wake-up orders the hand-over
    }
}

void unlock(const runtime_call& call, mutex_state& state, wake_list& woken) noexcept {
    while (!try_unlock(state)) {
        const std::lock_guard hold(state.guard);
        if (state.word.load(relaxed) == unlocked) fatal("unlock of a mutex that is not locked");

        wait_link* next = claim_oldest(state.waiters);
        if (next == nullptr) { // they have all given up
            state.starving = false;
            state.word.store(locked, relaxed);
            continue;
        }
        woken.add(*next);
        if (state.starving) {
            const nanos waited = call.now() - *static_cast<const nanos*>(next->value);
            state.starving = has_waiters(state.waiters) && waited > starvation_time;
            mark_if_needed(state);
        } else {
            next->owner->outcome = wait_outcome::retry;
            state.waking = true;
            state.word.store(unlocked, release_order);
        }
        return;
    }
}

} // namespace gort::detail::exclusion
