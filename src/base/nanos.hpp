// Inside gort, instants and lengths of time are plain nanoseconds of the monotonic clock.
#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <limits>

namespace gort::detail {

using nanos = std::int64_t;

inline constexpr nanos microsecond = 1'000;
inline constexpr nanos millisecond = 1'000'000;
inline constexpr nanos second = 1'000'000'000;
inline constexpr nanos never = std::numeric_limits<nanos>::max();

inline nanos read_clock(clockid_t which) noexcept {
    timespec now{};
    clock_gettime(which, &now);
    return (now.tv_sec * second) + now.tv_nsec;
}

inline nanos real_now() noexcept {
    return read_clock(CLOCK_MONOTONIC);
}

inline timespec to_timespec(nanos time) noexcept {
    return {time / second, time % second};
}

/// `length` is not negative.
inline nanos saturating_add(nanos start, nanos length) noexcept {
    nanos end = 0;
    return __builtin_add_overflow(start, length, &end) ? never : end;
}

} // namespace gort::detail
