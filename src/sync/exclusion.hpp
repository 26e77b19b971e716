// The algorithm of mutex, by which the writers of a shared_mutex also take turns. It tells the race
// detector nothing.
//
// The word is free, `locked`, or `marked`: locked, with an unlock that must look at the queue. If
// anyone is queued, then either the word is marked or `waking` is set, and the woken waiter will
// mark it. So a holder that locks again and again wakes one waiter, then runs at full speed.
//
// An unlock touches the state after freeing the word only if it has claimed a waiter and not yet
// woken it. That waiter keeps the mutex from being destroyed.
#pragma once

#include "sync/limited_wait.hpp"

#include <gort/detail/lock_state.hpp>

namespace gort::detail::exclusion {

inline constexpr std::uint32_t unlocked = 0;
inline constexpr std::uint32_t locked = 1;
inline constexpr std::uint32_t marked = 2;

[[gnu::always_inline]] inline bool try_lock(mutex_state& state) noexcept {
    std::uint32_t seen = unlocked;
    // Acquire pairs with the releases in try_unlock() and unlock().
    return state.word.compare_exchange_strong(seen, locked, acquire, relaxed);
}

/// False, with nothing changed, if unlock() is needed.
[[gnu::always_inline]] inline bool try_unlock(mutex_state& state) noexcept {
    std::uint32_t seen = locked;
    return state.word.compare_exchange_strong(seen, unlocked, release_order, relaxed);
}

/// For when try_lock() has failed. False if the limit ended the wait.
bool wait_for_lock(runtime_call& call, mutex_state& state, const wait_limit& limit,
                   goroutine_state reason) noexcept;

/// The caller must wake whoever is added to `woken`.
void unlock(const runtime_call& call, mutex_state& state, wake_list& woken) noexcept;

} // namespace gort::detail::exclusion
