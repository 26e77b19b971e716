// Rounding, flushing to zero and floating-point traps, which are each goroutine's own.
#pragma once

#include <cstdint>

namespace gort::detail {

class float_mode {
public:
    [[gnu::always_inline]] static float_mode current() noexcept {
        float_mode found;
#if defined(__x86_64__)
        asm volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(found.sse_), "=m"(found.x87_));
#else
        asm volatile("mrs %0, fpcr" : "=r"(found.control_));
#endif
        return found;
    }

    /// On x86-64, reading the mode costs more than setting it. On AArch64, setting it may stall.
    [[gnu::always_inline]] void impose() const noexcept {
#if defined(__x86_64__)
        asm volatile("ldmxcsr %0\n\tfldcw %1" : : "m"(sse_), "m"(x87_));
#else
        if (current().control_ != control_) asm volatile("msr fpcr, %0" : : "r"(control_));
#endif
    }

private:
#if defined(__x86_64__)
    std::uint32_t sse_;
    std::uint16_t x87_;
#else
    std::uint64_t control_;
#endif
};

/// Brings the mode back after a switch, where Boost.Context does not.
struct kept_float_mode {
#if defined(__aarch64__)
    [[gnu::always_inline]] ~kept_float_mode() { before.impose(); }

    float_mode before = float_mode::current();
#endif
};

} // namespace gort::detail
