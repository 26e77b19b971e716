// The express processor runs timers and woken goroutines while hogs hold all the others.
//
// Preempting a hog takes until a kernel tick, and hogs would be cut short by every timer. So one
// processor beyond procs() is lent out for a moment instead. It is rationed to a sixteenth of the
// others' time, and starts no queued new goroutine.
#pragma once

#include "base/nanos.hpp"
#include "base/published.hpp"

namespace gort::detail {

class runtime_call;
class scheduler;
struct goroutine;
struct processor;

class express_lane {
public:
    explicit express_lane(scheduler& owner) : owner_(owner) {}

    /// For the monitor: summons a worker to the express processor, if the ration allows.
    void offer(nanos now) noexcept;

    // For its holder.
    void begin_trip(nanos now) noexcept { began_at_ = now; }
    [[nodiscard]] bool is_trip_over(nanos now) const noexcept;
    goroutine* search(runtime_call& call) noexcept;
    void end_trip() noexcept;

private:
    scheduler& owner_;
    nanos began_at_ = never;
    published<nanos> repaid_at_; // when the time used so far will have been earned
};

} // namespace gort::detail
