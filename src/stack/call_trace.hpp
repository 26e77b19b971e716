// The chain of calls on a stack. Nothing here allocates, or writes to the stack that it reads.
#pragma once

#include "stack/switch.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace gort::detail {

struct call_trace {
    static constexpr std::size_t capacity = 64;

    [[nodiscard]] std::span<const std::uintptr_t> calls() const noexcept {
        return std::span(addresses).first(size);
    }

    std::size_t size = 0;
    bool truncated = false;
    /// Innermost first. Each lies within the instruction that made a call, or was interrupted.
    std::array<std::uintptr_t, capacity> addresses;
};

/// Where a parked stack keeps each return address of its trace, in words above its saved registers.
/// Checking these on another stack costs far less than unwinding it.
struct return_slots {
    /// Whether `parked`, which is as deep as the stack that these came from, has the same trace.
    [[nodiscard]] bool match(saved_registers parked, const call_trace& trace) const noexcept;

    bool complete = false;
    std::array<std::uint32_t, call_trace::capacity> words;
};

/// In a signal handler: whether what it interrupted may hold a lock that every trace needs.
bool may_hold_unwinder_lock() noexcept;

void trace_caller(call_trace& trace) noexcept;
/// In a signal handler: traces what the signal interrupted.
void trace_interrupted(call_trace& trace) noexcept;
/// The same for a signal that may come at any instruction, the unwinder's own included. Where going
/// further would not be safe, the trace is truncated. Unless `may_wait`, it takes no lock.
void sample_interrupted(call_trace& trace, const void* context, bool may_wait) noexcept;
/// The owner of `parked` must stay parked meanwhile.
void trace_parked(saved_registers parked, call_trace& trace, return_slots& slots) noexcept;

/// The stack pointer of the code that a signal interrupted, from its handler's third argument.
std::uintptr_t interrupted_stack_pointer(const void* context) noexcept;

} // namespace gort::detail
