// Switching stacks. Only this file and call_trace.cpp know Boost.Context.
#pragma once

#include "stack/float_mode.hpp"
#include "stack/guards.hpp"
#include "stack/inspection.hpp"
#include "stack/stack.hpp"

#include <boost/context/detail/fcontext.hpp>

#include <atomic>

namespace gort::detail {

using saved_registers = boost::context::detail::fcontext_t;
using switch_arrival = boost::context::detail::transfer_t;

/// Something that runs on a stack and can be resumed: a goroutine, or a worker's own loop.
struct resumable {
    /// Null while it runs. A goroutine may be woken and picked before it has left its stack, so
    /// whoever resumes it first waits for this.
    std::atomic<saved_registers> registers{nullptr};
    stack* own_stack = nullptr; // null for a worker, and for a goroutine that has not run

    /// Null if it has not left its stack yet, or if a dump is reading that.
    [[gnu::always_inline]] saved_registers take_registers() noexcept {
        // Acquire pairs with the release in complete_departure().
        saved_registers saved = registers.load(std::memory_order_acquire);
        if (saved == nullptr) return nullptr;
        registers.store(nullptr, std::memory_order_relaxed);
        return inspection::is_under_way() ? unless_inspected(saved) : saved;
    }

    [[gnu::cold, gnu::noinline]] saved_registers unless_inspected(saved_registers saved) noexcept {
        if (own_stack == nullptr || !inspection::covers(this)) return saved;
        registers.store(saved, std::memory_order_release); // as complete_departure() did
        return nullptr;
    }
};

/// Runs on the new stack, and makes what was left resumable.
template <guard_method Method>
switch_arrival complete_departure(switch_arrival arrival) noexcept {
    auto* left = static_cast<resumable*>(arrival.data);
    if constexpr (Method == guard_method::movable) {
        if (left->own_stack != nullptr) release_guard(*left->own_stack);
    }
    left->registers.store(arrival.fctx, std::memory_order_release);
    return arrival;
}

/// Returns when `from` is resumed. Arriving through a function that returns keeps the processor's
/// return predictor in step, which a plain jump does not.
template <guard_method Method>
[[gnu::always_inline]] inline void resume(resumable& from, saved_registers to) noexcept {
    [[maybe_unused]] const kept_float_mode kept;
    boost::context::detail::ontop_fcontext(to, &from, &complete_departure<Method>);
}

/// Starts `entry` on an empty stack. It must call complete_departure() first, and never return.
[[gnu::always_inline]] inline void start_on(resumable& from, const stack& empty,
                                            void (*entry)(switch_arrival)) noexcept {
    const auto size = static_cast<std::size_t>(empty.top - empty.bottom);
    [[maybe_unused]] const kept_float_mode kept;
    boost::context::detail::jump_fcontext(
        boost::context::detail::make_fcontext(empty.top, size, entry), &from);
}

/// Tells unwinders, and so exceptions and debuggers, that no frame lies beyond the caller's.
[[gnu::always_inline]] inline void mark_outermost_frame() noexcept {
#if defined(__x86_64__)
    asm volatile(".cfi_undefined rip");
#else
    asm volatile(".cfi_undefined x30");
#endif
}

} // namespace gort::detail
