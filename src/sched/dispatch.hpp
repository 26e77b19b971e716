// Waking, picking and switching: the hot path between two goroutines.
#pragma once

#include "sched/goroutine.hpp"
#include "sched/processor.hpp"
#include "sched/runtime_call.hpp"
#include "sched/scheduler.hpp"
#include "stack/switch.hpp"

#include <utility>

namespace gort::detail {

/// Fires timers, looks at the global queue, and keeps the order fair. Runs every few tens of
/// microseconds, with a period counted in picks because reading the clock costs more than a switch.
/// Returns false if the worker's own loop must choose what runs next.
bool keep_house(runtime_call& call, processor& held) noexcept;

/// Null means that the worker's own loop must look further.
[[gnu::always_inline]] inline goroutine* pick(runtime_call& call, processor& held) noexcept {
    const std::uint64_t picks = held.picks + 1;
    held.picks = picks;
    if (picks >= held.housekeeping_at && !keep_house(lent_call(call), held)) [[unlikely]]
        return nullptr;
    return held.pop();
}

/// Whether the goroutine that is about to be queued is likely to run here in a moment: it is alone,
/// and the caller is ending or, judging by last time, about to park. The monitor catches mistakes.
[[gnu::always_inline]] inline bool will_run_soon(const runtime_call& call,
                                                 const processor& held) noexcept {
    goroutine* caller = call.current();
    return (caller == nullptr || std::exchange(caller->hands_over, false)) && !held.has_work();
}

/// Where the caller can queue `runnable`; null means the global queue.
[[gnu::always_inline]] inline processor* queue_for(const runtime_call& call,
                                                   const goroutine& runnable) noexcept {
    processor* held = call.held();
    return held != nullptr && &held->owner == runnable.owner ? held : nullptr;
}

/// Queues `runnable` with `push` on the caller's processor, and finds another core if that is wise.
template <class Push>
[[gnu::always_inline]] inline void enqueue(runtime_call& call, goroutine& runnable, Push push) {
    runnable.state = goroutine_state::runnable;
    processor* held = queue_for(call, runnable);
    if (held == nullptr) [[unlikely]] {
        runnable.owner->inject(runnable);
        return;
    }
    const bool share = held->share != sharing::kept && !will_run_soon(call, *held);
    held->sampler.offer(runnable);
    push(*held);
    if (share) held->owner.idle.notify();
}

void wake_observed(runtime_call& call, goroutine& parked, wake_cause cause) noexcept;

[[gnu::always_inline]] inline void make_runnable(runtime_call& call, goroutine& parked,
                                                 wake_cause cause) noexcept {
    if (observers::any()) [[unlikely]]
        return wake_observed(lent_call(call), parked, cause);
    enqueue(call, parked, [&](processor& held) { held.push_next(parked); });
}

/// The thread's current goroutine begins or goes on running.
[[gnu::always_inline]] inline void note_running(worker& thread) noexcept {
    if (observers::any()) [[unlikely]]
        trace::runs(thread);
}

// For observers: the thread's current goroutine is about to park, or has come back from that.
void observe_parking(worker& thread) noexcept;
void observe_return(runtime_call& call) noexcept;
/// The goroutine was woken before it had parked, and picked itself.
[[gnu::cold]] void return_at_once(runtime_call& call) noexcept;

/// The switches that the plain one does not cover. `next` may be null.
void switch_carefully(worker& thread, goroutine& self, goroutine* next) noexcept;

/// Leaves the running goroutine for `next`, or for the worker's loop, until it is picked again.
[[gnu::always_inline]] inline void switch_away(runtime_call& call, goroutine& self,
                                               goroutine* next) noexcept {
    worker& thread = *call.thread();
    const int saved_errno = *thread.errno_slot;
    const exception_state saved_exceptions = *thread.exceptions;

    saved_registers target = nullptr;
    if (next != nullptr && (self.needs_now() | next->needs) == 0) target = next->take_registers();
    if (target != nullptr) [[likely]] {
        resume<guard_method::regions>(self, target);
    } else {
        switch_carefully(thread, self, next);
    }

    worker& resumed_by = *this_worker();
    resumed_by.current = &self;
    *resumed_by.errno_slot = saved_errno;
    *resumed_by.exceptions = saved_exceptions;
    call.resumed_on(resumed_by);
}

/// Suspends the running goroutine until make_runnable(), which may already have been called.
[[gnu::always_inline]] inline void park(runtime_call& call, goroutine& self) noexcept {
    if (observers::any()) [[unlikely]]
        observe_parking(*call.thread());
    goroutine* next = nullptr;
    if (processor* held = call.held()) [[likely]] {
        next = pick(call, *held);
        if (next == &self) [[unlikely]]
            return return_at_once(lent_call(call));
        if (held->share != sharing::kept) self.hands_over = next != nullptr && !held->has_work();
        self.waiting->since = held->clock_seen; // near enough, and no read of the clock
    } else {
        self.waiting->since = real_now();
    }
    switch_away(call, self, next);
    if (observers::any()) [[unlikely]]
        observe_return(lent_call(call));
}

/// Puts the running goroutine behind the others that wait. It returns with a processor.
[[gnu::always_inline]] inline void step_aside(runtime_call& call, goroutine& self,
                                              wake_cause cause) noexcept {
    processor* held = call.held();
    goroutine* next = nullptr;
    if (held != nullptr) [[likely]] {
        next = pick(call, *held);
        if (next == nullptr && held->housekeeping_at != 0) [[unlikely]] {
            if (!held->owner.has_global_work()) return;
            if (keep_house(lent_call(call), *held)) next = held->pop();
        }
        if (cause.reason != wake_reason::yield) begin_delay(self, real_now());
        held->push_woken(self);
    } else {
        self.owner->inject(self);
    }
    if (observers::any()) [[unlikely]]
        trace::yields(*call.thread(), cause);
    switch_away(call, self, next);
    note_running(*call.thread());
}

/// On a worker's own stack: runs `first`, and whatever follows it, until the loop is needed again.
void run_from_loop(runtime_call& call, goroutine& first) noexcept;

} // namespace gort::detail
