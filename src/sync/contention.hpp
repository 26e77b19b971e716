// When a lock may skip the runtime, and when it may spin.
#pragma once

#include "sched/runtime_call.hpp"
#include "sched/scheduler.hpp"

namespace gort::detail {

/// The caller's worker, if an operation that waits for nobody and wakes nobody may be done without
/// a runtime_call. Null on a plain thread, and whenever an observer or the scheduler wants a word.
[[gnu::always_inline]] inline worker* undisturbed_worker() noexcept {
    worker* self = this_worker();
    return self != nullptr && self->is_undisturbed() ? self : nullptr;
}

/// Whether the holder of a lock may be running on another core at this moment.
inline bool holder_may_be_running(const runtime_call& call) noexcept {
    if (call.observed()) return false; // a driver's clock stands still
    const processor* held = call.held();
    return held == nullptr || held->owner.idle.idle_count() + 1 < held->owner.procs();
}

/// Whether parking would let another goroutine use this processor.
inline bool others_want_to_run(const runtime_call& call) noexcept {
    return call.held() != nullptr && call.held()->has_work();
}

/// Polls `succeeds` for about what parking and being woken on another core would cost. The pauses
/// grow, since each look takes the cache line from the holder.
template <class Condition>
bool spin_for(const runtime_call& call, Condition succeeds) noexcept {
    constexpr nanos longest_spin = 2 * microsecond;
    if (!holder_may_be_running(call)) return false;
    const nanos start = call.now();
    for (nanos now = start; now - start < longest_spin;) {
        const nanos next_look = now + ((now - start) / 2);
        do {
            cpu_relax();
            now = call.now();
        } while (now < next_look);
        if (succeeds()) return true;
    }
    return false;
}

} // namespace gort::detail
