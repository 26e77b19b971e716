// The monitor's view of one processor: whether its thread is blocked, or its goroutine a hog.
//
// Slices are counted in the thread's processor time, and a thread counts as blocked only if the
// kernel says that it sleeps. So a thread that has merely been descheduled is left alone.
#pragma once

#include "base/nanos.hpp"
#include "sched/processor.hpp"
#include "sched/trace_seam.hpp"

#include <cstdint>

namespace gort::detail {

/// So many picks in one tick leave no time for blocking that matters.
inline constexpr std::uint64_t brisk_picks = 128;

enum class pace : std::uint8_t {
    moving,  // or no one holds it
    stalled, // one goroutine has been computing for a while
    retaken, // the processor has just been passed on
};

class stall_watch {
public:
    /// `saturated` if no processor is idle; `others_wait` if there is work for any that is freed.
    pace review(processor& subject, nanos now, bool saturated, bool others_wait) noexcept;

private:
    [[nodiscard]] bool is_blocked(nanos used, nanos now) const noexcept;
    pace relieve_blocked(processor& subject, nanos now) noexcept;
    bool retake(processor& subject, wake_reason reason, bool awaits_lock) noexcept;
    void preempt() noexcept;

    static constexpr nanos unread = -1;

    // At the last look.
    worker* holder_ = nullptr;
    std::uint64_t picks_ = 0;
    nanos looked_at_ = 0;
    nanos used_ = unread;   // the holder's processor time
    nanos computed_at_ = 0; // when that last rose

    // When the running goroutine was first seen.
    nanos began_at_ = 0;
    nanos used_at_start_ = unread;
};

} // namespace gort::detail
