// Measures how long runnable goroutines wait for a processor.
//
// Reading the clock costs more than a switch, so a busy processor times only some of the goroutines
// that it queues. Each has the same chance, one in `weight`, which is fixed before anything is
// known of its delay; it then counts `weight` times. So the histogram is unbiased. Timing whichever
// goroutine comes next after a tick would not be: it would miss all but the first of a burst.
#pragma once

#include "base/nanos.hpp"
#include "base/published.hpp"

#include <gort/metrics.hpp>

#include <array>
#include <atomic>
#include <cstdint>

namespace gort::detail {

struct goroutine;
struct worker;

/// A delay_histogram that anyone may add to or read.
class delay_counts {
public:
    void add(nanos delay, std::uint64_t weight = 1) noexcept;
    void add_to(delay_histogram& total) const noexcept;

private:
    std::array<std::atomic<std::uint64_t>, delay_histogram::bounds.size() + 1> counts_{};
    std::atomic<double> sum_{0};
};

/// What a timed goroutine carries through the queues.
struct delay_stamp {
    static constexpr int time_bits = 58;

    std::uint64_t time : time_bits; // wraps
    std::uint64_t weight_log2 : 64 - time_bits;
};

/// For one user at a time.
class delay_sampler {
public:
    /// `runnable` is about to be queued, and is still the caller's.
    [[gnu::always_inline]] void offer(goroutine& runnable) noexcept {
        if (--countdown_ == 0) [[unlikely]]
            take(runnable);
    }

    /// A glance, for anyone.
    [[nodiscard]] bool skips_any() const noexcept { return weight_log2_ != 0; }
    /// Goes back to timing every goroutine, if they have become scarce.
    void follow_lull(nanos now) noexcept;

private:
    [[gnu::cold]] void take(goroutine& runnable) noexcept;

    std::uint32_t countdown_ = 1;
    std::uint32_t gap_ = 1; // what the countdown began at
    published<std::uint32_t> weight_log2_;
    nanos taken_at_ = 0;
    std::uint64_t random_state_ = 0;
};

/// Times the wait of a goroutine that is about to be queued, unless it is simulated.
void begin_delay(goroutine& runnable, nanos now, std::uint32_t weight_log2 = 0) noexcept;
/// For a goroutine with switch_needs::timed, on the thread that is about to run it.
[[gnu::cold]] void end_delay(worker& thread, goroutine& timed) noexcept;

} // namespace gort::detail
