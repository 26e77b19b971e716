// What may end a wait for a lock early.
#pragma once

#include <gort/clock.hpp>
#include <gort/context.hpp>

#include <chrono>
#include <source_location>
#include <type_traits>

namespace gort::detail {

struct wait_limit {
    std::source_location site;
    clock::time_point deadline = clock::time_point::max();
    const context* scope = nullptr;

    [[nodiscard]] bool is_cancelled() const noexcept { return scope != nullptr && scope->err(); }
};

/// Calls `attempt` with a wait_limit that ends at `deadline`, and returns whether it succeeded.
/// Another clock may be set back meanwhile, and then it is called again.
template <class Clock, class Duration, class Attempt>
bool attempt_until(std::chrono::time_point<Clock, Duration> deadline, std::source_location site,
                   Attempt attempt) {
    if constexpr (std::is_same_v<Clock, clock::time_point::clock> || std::is_same_v<Clock, clock>) {
        return attempt(wait_limit{site, interval(deadline.time_since_epoch()).after({})});
    } else {
        using wide = std::chrono::duration<long double, clock::period>; // cannot overflow
        const auto left = [deadline] {
            return wide(deadline.time_since_epoch()) - wide(Clock::now().time_since_epoch());
        };
        while (!attempt(wait_limit{site, interval(left()).after(clock::now())})) {
            if (!(left() > wide::zero())) return false;
        }
        return true;
    }
}

} // namespace gort::detail
