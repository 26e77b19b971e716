// The clock of events: the processor's counter where that is sound, at a third of the cost.
#pragma once

#include "base/nanos.hpp"
#include "base/published.hpp"

#include <cstdint>

namespace gort::detail::trace {

class ticks {
public:
    struct moment {
        std::uint64_t ticks;
        nanos time;
    };

    /// Before the first event.
    static void choose_source() noexcept;

    [[gnu::always_inline]] static std::uint64_t now() noexcept {
#if defined(__x86_64__)
        if (counter_is_sound_) [[likely]]
            return __builtin_ia32_rdtsc();
#endif
        return static_cast<std::uint64_t>(real_now());
    }

    static moment on_both_clocks() noexcept;

private:
    [[gnu::visibility("hidden")]] constinit static inline published<bool> counter_is_sound_{false};
};

} // namespace gort::detail::trace
