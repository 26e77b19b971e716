// Rounding, flushing to zero and floating-point traps, which are each goroutine's own.
#pragma once

#include <cstdint>

namespace gort::detail {

class float_mode {
public:
    [[gnu::always_inline]] static float_mode current() noexcept {
        float_mode found;
#if defined(__x86_64__)
        constexpr std::uint32_t raised_exceptions = 0x3f;
        asm volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(found.sse_), "=m"(found.x87_));
        found.sse_ &= ~raised_exceptions;
#else
        asm volatile("mrs %0, fpcr" : "=r"(found.control_));
#endif
        return found;
    }

    /// Writing the registers is dearer than reading them, and seldom needed.
    [[gnu::always_inline]] void impose() const noexcept {
        if (current() == *this) [[likely]]
            return;
#if defined(__x86_64__)
        asm volatile("ldmxcsr %0\n\tfnclex\n\tfldcw %1" : : "m"(sse_), "m"(x87_));
#else
        asm volatile("msr fpcr, %0" : : "r"(control_));
#endif
    }

    bool operator==(const float_mode&) const = default;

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
