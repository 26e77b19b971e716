// The process's one real scheduler, which the API uses unless the caller runs on another.
#pragma once

#include "sched/worker.hpp"

namespace gort::detail {

class scheduler;

/// Starts it if need be, which may throw. Not for use inside a runtime_call.
scheduler& real_scheduler();

/// After publishing work: sees that it runs, now or right after a shutdown that is under way. It
/// does not wait for that, which may be waiting for the caller's locks. Failure is fatal.
void revive_real_scheduler() noexcept;

/// The calling thread is one that a shutdown joins, and so must not wait for one.
void mark_own_thread() noexcept;

/// While signals are watched a goroutine may start at any time, so shutdown() refuses.
void set_signals_watched(bool watched) noexcept;
bool signals_are_watched() noexcept;

/// Null before first use.
scheduler* real_scheduler_if_made() noexcept;

/// Fatal in the child of a fork that was made while gort ran: its threads are not there.
void refuse_if_forked() noexcept;

inline scheduler& current_scheduler() {
    worker* self = this_worker();
    return self != nullptr ? self->owner : real_scheduler();
}

/// As current_scheduler(), but starts nothing, so it is null before first use.
inline scheduler* current_scheduler_if_made() noexcept {
    const worker* self = this_worker();
    return self != nullptr ? &self->owner : real_scheduler_if_made();
}

} // namespace gort::detail
