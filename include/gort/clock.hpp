// The clock that every sleep, timeout and timer follows.
#pragma once

#include <gort/detail/errno.hpp>

#include <chrono>
#include <ratio>
#include <type_traits>

namespace gort {

/// Monotonic. Its time points are those of std::chrono::steady_clock; max() means never.
struct clock {
    using duration = std::chrono::steady_clock::duration;
    using rep = duration::rep;
    using period = duration::period;
    using time_point = std::chrono::steady_clock::time_point;
    static constexpr bool is_steady = true;

    static time_point now() noexcept;
};

/// A parameter that takes any std::chrono duration. It rounds up, so that nothing fires early; a
/// length that overflows the clock becomes "never", and a negative one (or NaN) becomes zero.
class interval {
public:
    template <class Rep, class Period>
    constexpr interval(std::chrono::duration<Rep, Period> length) noexcept {
        using given = decltype(length);
        using wide = std::chrono::duration<long double, clock::period>;
        if (!(length > given::zero())) return;
        if constexpr (std::is_integral_v<Rep> &&
                      std::ratio_divide<Period, clock::period>::den == 1) {
            constexpr auto scale = std::ratio_divide<Period, clock::period>::num;
            clock::rep ticks = 0;
            const bool overflows = __builtin_mul_overflow(length.count(), scale, &ticks);
            length_ = overflows ? clock::duration::max() : clock::duration(ticks);
        } else {
            const wide exact = length;
            const bool overflows = exact >= wide(clock::duration::max());
            length_ =
                overflows ? clock::duration::max() : std::chrono::ceil<clock::duration>(exact);
        }
    }

    [[nodiscard]] constexpr clock::duration length() const noexcept { return length_; }

    /// When the interval ends if it begins at `start`; time_point::max() if that overflows.
    [[nodiscard]] constexpr clock::time_point after(clock::time_point start) const noexcept {
        clock::rep end = 0;
        if (__builtin_add_overflow(start.time_since_epoch().count(), length_.count(), &end)) {
            return clock::time_point::max();
        }
        return clock::time_point(clock::duration(end));
    }

private:
    clock::duration length_{};
};

} // namespace gort
