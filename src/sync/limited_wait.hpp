// A waiter that gives up at a deadline, or when a context is done.
#pragma once

#include "context/cancellable_wait.hpp"
#include "sched/wait.hpp"

#include <gort/detail/wait_limit.hpp>

#include <mutex>

namespace gort::detail {

inline nanos deadline_of(const wait_limit& limit) noexcept {
    return limit.deadline.time_since_epoch().count();
}

/// The limit of the try_ forms.
inline constexpr wait_limit no_waiting{{}, clock::time_point::min()};

inline bool has_expired(const runtime_call& call, const wait_limit& limit) noexcept {
    const nanos deadline = deadline_of(limit);
    return deadline != never && (deadline <= 0 || deadline <= call.now());
}

inline mobility mobility_of(const wait_limit& limit) noexcept {
    return deadline_of(limit) <= 0 ? mobility::stays : mobility::may_move;
}

inline wakers wakers_of(const wait_limit& limit) noexcept {
    return deadline_of(limit) == never && limit.scope == nullptr ? wakers::one : wakers::several;
}

/// Waits, with no lock held, for a waiter that is enlisted through `link`. False if the limit won,
/// and then the link may still be on its list.
[[gnu::always_inline]] inline bool wait_within(runtime_call& call, waiter& waiting,
                                               const wait_link& link,
                                               const wait_limit& limit) noexcept {
    if (wakers_of(limit) == wakers::one) [[likely]] {
        waiting.wait(call);
        return true;
    }
    const auto scope = limit.scope != nullptr ? cancellable_wait(*limit.scope) : cancellable_wait();
    return scope.wait_until(call, waiting, deadline_of(limit)) && waiting.winner == &link;
}

/// Waits at the back of `list`, whose lock `hold` has. Returns true with the lock released, or, if
/// the limit won, false with the lock held and the list as if this had never waited.
inline bool wait_on_list(runtime_call& call, std::unique_lock<short_lock>& hold, wait_list& list,
                         const void* object, goroutine_state reason,
                         const wait_limit& limit) noexcept {
    waiter waiting(call, wakers_of(limit), reason, limit.site);
    waiting.is_for(object);
    wait_link link;
    enlist(list, link, waiting);
    hold.unlock();
    if (wait_within(call, waiting, link, limit)) return true;
    hold.lock();
    delist(list, link);
    return false;
}

/// The body of a context form. `attempt` takes a wait_limit and returns whether it succeeded.
template <class Attempt>
result<void> attempt_under(const context& scope, std::source_location site, Attempt attempt) {
    const cancellable_wait limit(scope);
    if (!limit.is_done() && attempt(wait_limit{.site = site, .scope = &scope})) return {};
    return limit.failure();
}

} // namespace gort::detail
