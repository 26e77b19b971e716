// The monitor's record of how long a processor's queue stands still.
//
// A long delay has one of two causes. Many goroutines were ahead, and then the sample of delays has
// its share of them. Or the queue did not move, which may hold up only one goroutine among millions
// that pass quickly, and no sample would show it. This sees every such case.
#pragma once

#include "sched/delays.hpp"
#include "sched/processor.hpp"

#include <cstdint>
#include <utility>

namespace gort::detail {

class queue_watch {
public:
    /// At each tick. A stall is counted when it ends, for as long as it was seen to last.
    void review(const processor& subject, nanos now, delay_counts& stalls) noexcept {
        const std::uint64_t picks = subject.picks;
        const std::uint64_t robberies = subject.robberies.load(relaxed);
        const std::uint64_t advance = picks - std::exchange(picks_, picks);
        // Going to a suspended goroutine counts as a pick, but takes nothing from the queue.
        const bool picked = advance > (subject.resumed_at_pick == picks ? 1 : 0);
        const bool robbed = std::exchange(robberies_, robberies) != robberies;
        const bool has_work = subject.has_work();
        if (picked || robbed || !has_work || still_since_ == never) {
            if (seen_at_ - still_since_ >= millisecond) stalls.add(seen_at_ - still_since_);
            still_since_ = has_work ? now : never;
        }
        seen_at_ = now;
    }

    /// Every processor has been idle since the last tick, as one with work is if it lacks a thread.
    void skip_to(nanos now) noexcept { seen_at_ = now; }

private:
    std::uint64_t picks_ = 0;
    std::uint64_t robberies_ = 0;
    nanos still_since_ = never;
    nanos seen_at_ = 0;
};

} // namespace gort::detail
