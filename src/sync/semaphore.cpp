// All is under the guard, whose unlock is the last that any call touches of the semaphore. The
// oldest waiter never fits, unless it is on its way to give up: whoever frees units or leaves the
// queue serves those who then do.
#include <gort/semaphore.hpp>

#include "sync/limited_wait.hpp"

#include <mutex>
#include <stdexcept>

namespace gort {

using namespace detail;

namespace {

void check_units(std::int64_t units) {
    if (units < 0) [[unlikely]]
        throw std::invalid_argument("gort: negative number of semaphore units");
}

/// Begins with the guard held, and releases it.
[[gnu::always_inline]] inline void serve_waiters(runtime_call& call, semaphore_state& state,
                                                 std::unique_lock<short_lock>& hold) noexcept {
    wake_list woken;
    while (wait_link* oldest = state.waiters.oldest.load(relaxed)) {
        const std::int64_t units = *static_cast<const std::int64_t*>(oldest->value);
        if (units > state.available && !oldest->owner->is_abandoned()) break;
        delist(state.waiters, *oldest);
        if (!oldest->owner->claim()) continue;
        oldest->owner->winner = oldest;
        state.available -= units;
        woken.add(*oldest);
    }
    hold.unlock();
    woken.wake_all(call, {wake_reason::lock});
}

bool take(runtime_call& call, semaphore_state& state, std::int64_t units,
          const wait_limit& limit) noexcept {
    std::unique_lock hold(state.guard);
    if (units <= state.available && !has_waiters(state.waiters)) [[likely]] {
        state.available -= units;
        return true;
    }
    if (wait_link* oldest = state.waiters.oldest.load(relaxed);
        oldest != nullptr && oldest->owner->is_abandoned()) {
        serve_waiters(call, state, hold);
        return take(call, state, units, limit);
    }
    if (has_expired(call, limit)) return false;

    waiter waiting(call, wakers_of(limit), goroutine_state::semaphore, limit.site);
    waiting.is_for(&state);
    wait_link link{};
    if (units <= state.capacity) enlist(state.waiters, link, waiting, &units);
    hold.unlock();
    if (wait_within(call, waiting, link, limit)) return true;
    hold.lock();
    delist(state.waiters, link);
    serve_waiters(call, state, hold);
    return false;
}

} // namespace

void semaphore::acquire(std::int64_t units, std::source_location site) {
    if (units > capacity()) [[unlikely]]
        throw std::invalid_argument("gort: acquire of more units than the semaphore has");
    acquire_within(units, {site});
}

result<void> semaphore::acquire(const context& scope, std::int64_t units,
                                std::source_location site) {
    check_units(units);
    return attempt_under(scope, site,
                         [&](const auto& limit) { return acquire_within(units, limit); });
}

bool semaphore::try_acquire(std::int64_t units) {
    return acquire_within(units, no_waiting);
}

bool semaphore::acquire_within(std::int64_t units, const wait_limit& limit) {
    check_units(units);
    runtime_call call(mobility_of(limit));
    const bool taken = take(call, state_, units, limit);
    if (taken && call.observed()) {
        sanitizers::acquire(&state_);
        call.note("acquires a semaphore", limit.site);
    }
    return taken;
}

void semaphore::release(std::int64_t units) {
    check_units(units);
    {
        runtime_call call(mobility::stays);
        if (call.observed()) sanitizers::release(&state_);
        call.note("releases a semaphore");
        std::unique_lock hold(state_.guard);
        if (units <= state_.capacity - state_.available) [[likely]] {
            state_.available += units;
            serve_waiters(call, state_, hold);
            return;
        }
    }
    throw std::logic_error("gort: release of more semaphore units than are held");
}

} // namespace gort
