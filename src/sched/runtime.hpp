// The process's one real scheduler, which the API uses unless the caller runs on another.
#pragma once

#include "sched/worker.hpp"

namespace gort::detail {

class scheduler;

/// Starts it if need be, which may throw. Not for use inside a runtime_call.
scheduler& real_scheduler();

/// Null before first use.
scheduler* real_scheduler_if_made() noexcept;

/// Fatal in the child of a fork that was made while gort ran: its threads are not there.
void refuse_if_forked() noexcept;

inline scheduler& current_scheduler() {
    worker* self = this_worker();
    return self != nullptr ? self->owner : real_scheduler();
}

} // namespace gort::detail
