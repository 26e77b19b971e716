// Known amounts of work, in functions that a profile must name.
#pragma once

#include <chrono>
#include <ctime>

namespace planted {

inline std::chrono::nanoseconds thread_time() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

/// Counts processor time, so a busy machine changes nothing. It makes no call of gort's.
[[gnu::always_inline]] inline void compute(std::chrono::nanoseconds amount) {
    for (const auto end = thread_time() + amount; thread_time() < end;) {
        for (int step = 0; step < 100'000; ++step) asm volatile("");
    }
}

[[gnu::noinline]] inline void hot_function(std::chrono::nanoseconds amount) {
    compute(amount);
}

[[gnu::noinline]] inline void warm_function(std::chrono::nanoseconds amount) {
    compute(amount);
    asm volatile("nop"); // so that the linker cannot merge the two
}

} // namespace planted
