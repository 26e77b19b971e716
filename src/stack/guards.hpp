// Every running stack has a guard below it, made in one of two ways.
//
// Guard regions (Linux 6.13) cost no mapping, so every stack keeps its own. A guard made by
// mprotect costs two of the 65,530 mappings that a process may have. A parked goroutine cannot
// overflow, so on older kernels a bounded set of guards moves among the stacks that ran most
// recently.
#pragma once

#include "stack/stack.hpp"

#include <cstdint>
#include <span>

namespace gort::detail {

enum class guard_method : std::uint8_t { regions, movable };

/// Settled by the first call, which throws std::invalid_argument if GORT_STACK_GUARD is malformed.
guard_method choose_guard_method();

/// Guards new stacks, and touches the page that each starts on, in few system calls.
void prepare_stacks(std::span<stack> fresh) noexcept;

void install_guard(stack& target) noexcept;

/// For guard regions: before a stack is bound to a goroutine.
inline void ensure_guard(stack& target) noexcept {
    if (target.guard.load(std::memory_order_relaxed) == guard_state::absent) install_guard(target);
}

/// For movable guards: before each switch to the stack. The guard stays until release_guard().
inline void hold_guard(stack& target) noexcept {
    // An eviction that won the state first finishes under the lock that install_guard() takes.
    if (target.guard.exchange(guard_state::in_use, std::memory_order_relaxed) ==
        guard_state::absent) {
        install_guard(target);
    }
}

inline void release_guard(stack& target) noexcept {
    target.guard.store(guard_state::recent, std::memory_order_relaxed);
}

/// Before a free stack's pages are unmapped or replaced, which removes either kind of guard.
void forget_guard(stack& target) noexcept;

} // namespace gort::detail
