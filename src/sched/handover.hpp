// Moving processors between threads.
//
// Invariant: a processor is in one place: held by a worker, granted to one, idle, shelved, or in
// the hands of whoever is about to pass it on. A worker without one has attention::lost.
#pragma once

#include "sched/processor.hpp"
#include "sched/runtime_call.hpp"

namespace gort::detail {

void attach(worker& self, processor& taken) noexcept;
processor& detach(worker& self) noexcept;

/// Finds a use for a processor that its goroutine cannot keep: the rota, or queued work.
/// `own_places` is how many of the rota's members are the caller.
void pass_on(processor& spare, std::uint32_t own_places = 0) noexcept;

/// For a worker that will sleep next: passes on its processor, and its core with it.
void vacate(worker& self, std::uint32_t own_places = 0) noexcept;

/// An idle processor on which a running goroutine may go on. Null if there is none.
processor* take_lasting_idle(scheduler& owner) noexcept;

/// On entering gort with attention::lost or attention::preempted. Only a call that may move is sure
/// to have a processor afterwards.
void settle_with_scheduler(runtime_call& call, std::uint32_t alerts, mobility kind) noexcept;

} // namespace gort::detail
