// Biased locks whose users are the real scheduler's processors.
#pragma once

#include "base/published.hpp"
#include "base/system.hpp"
#include "sched/biased_lock.hpp"

#include <gort/procs.hpp>

#include <array>
#include <cstdint>

namespace gort::detail {

class processors_as_users {
public:
    static constexpr std::uint32_t courting_period = 8192;

    static std::uint32_t caller() noexcept;
    static bias_seat& seat(std::uint32_t user) noexcept { return seats_[user].seat; }
    static bool may_bias() noexcept { return !fence_refused_; }
    static void fence_all() noexcept;

    template <class Condition>
    static void wait_until(Condition holds) noexcept {
        for (backoff waiting; !holds();) waiting.pause();
    }

private:
    struct alignas(cache_line) padded_seat {
        bias_seat seat;
    };

    // Not in the processors, which a lock can outlive.
    [[gnu::visibility("hidden")]] static std::array<padded_seat, max_procs + 1> seats_;
    [[gnu::visibility("hidden")]] static published<bool> fence_refused_;
};

using processor_bias = bias<processors_as_users>;

} // namespace gort::detail
