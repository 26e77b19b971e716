// Also the two halves of gort::blocking(), which tell the monitor that a handover may be needed.
#include "sched/handover.hpp"

#include "sched/dispatch.hpp"
#include "sched/processor_bias.hpp"

#include <gort/blocking.hpp>

#include <sched.h>

namespace gort::detail {
namespace {

/// A monitor that has not ticked for this long cannot be relied on to resume anyone.
constexpr nanos monitor_silence = 2 * second;

void set_short_slices(worker& self, bool wanted) noexcept {
    if (std::exchange(self.has_short_slices, wanted) != wanted) ask_for_short_slices(wanted);
}

/// For a goroutine that is already running.
void carry_on_with(worker& self, processor& taken) noexcept {
    taken.picks = taken.picks + 1;
    taken.housekeeping_at = 0;
    attach(self, taken);
    note_running(self);
}

/// For a member of the rota. Null if it has had to leave without a processor.
processor* await_turn(worker& self) noexcept {
    for (scheduler& owner = self.owner;;) {
        const std::uint64_t ticks = owner.watchman.ticks();
        if (processor* granted = self.await_grant(real_now() + monitor_silence)) return granted;
        if (owner.watchman.ticks() == ticks && owner.suspended.withdraw(self)) return nullptr;
    }
}

/// Waits on the goroutine's own thread.
void suspend(worker& self, wake_reason reason) noexcept {
    if (observers::any()) trace::suspends(self, reason);
    scheduler& owner = self.owner;
    const nanos since = real_now();
    self.sleep.steering.begin_wait(self.probe.id());
    owner.suspended.join(self);
    if (self.held != nullptr) {
        vacate(self, 1);
    } else {
        owner.watchman.rouse(); // a processor may have gone idle without seeing us
    }
    processor* granted = await_turn(self);
    self.sleep.steering.end_wait();
    self.delays.add(real_now() - since);
    if (granted == nullptr) {
        self.timer.fire_after(time_slice);
        note_running(self);
        return;
    }
    carry_on_with(self, *granted);
    granted->resumed_at_pick = std::uint64_t{granted->picks};
}

} // namespace

void attach(worker& self, processor& taken) noexcept {
    self.held = &taken;
    self.ticket = processor_bias::ticket_of(taken.index);
    self.alerts.fetch_and(~(attention::lost | attention::preempted), relaxed);
    taken.holder = &self;
    taken.share = sharing::judged;
    taken.core = sched_getcpu();
    // The thread that last ran the express processor is the likeliest to be woken for it again.
    set_short_slices(self, taken.is_express());
    self.owner.watchman.rouse(); // its fence keeps a trace that starts now from missing this thread
    if (observers::any()) trace::attached(self);
}

processor& detach(worker& self) noexcept {
    if (observers::any()) trace::detached(self);
    self.alerts.fetch_or(attention::lost, relaxed);
    self.held->gate.open();
    self.held->holder = nullptr;
    return *std::exchange(self.held, nullptr);
}

void pass_on(processor& spare, std::uint32_t own_places) noexcept {
    scheduler& owner = spare.owner;
    if (owner.try_shelve(spare)) return;
    rota& suspended = owner.suspended;
    if (!suspended.empty()) {
        const nanos now = real_now();
        const bool queued = spare.has_work() || owner.has_common_work(now);
        const bool others_turn = suspended.size() > own_places && rota::has_turn(spare, now);
        const bool to_rota = !queued || others_turn || !suspended.admits_more(spare, now);
        if (to_rota && suspended.resume_oldest(spare, now)) return;
        rota::give_turn_to_queues(spare, now);
    }
    owner.idle.release(spare);
}

void vacate(worker& self, std::uint32_t own_places) noexcept {
    self.vacating = !self.held->is_express(); // that one's core belongs to a hog
    pass_on(detach(self), own_places);
    self.vacating = false;
}

processor* take_lasting_idle(scheduler& owner) noexcept {
    while (owner.idle.idle_count() != 0) {
        processor* taken = owner.idle.take_idle();
        if (taken != nullptr && !owner.try_shelve(*taken)) return taken;
    }
    return nullptr;
}

void settle_with_scheduler(runtime_call& call, std::uint32_t alerts, mobility kind) noexcept {
    worker& self = *call.thread();
    goroutine& running = *self.current;
    bool preempted = (alerts & attention::preempted) != 0;
    if ((alerts & attention::lost) != 0) {
        if (observers::any() && self.held != nullptr) trace::detached(self);
        self.held = nullptr;
        if ((alerts & attention::awaits_lock) != 0) {
            self.alerts.fetch_and(~attention::awaits_lock, relaxed);
            self.owner.suspended.remove_lock_waiter();
        }
        if (processor* idle = take_lasting_idle(self.owner)) {
            carry_on_with(self, *idle);
            return;
        }
    } else if (self.held->picks != self.preempted_at_pick) {
        preempted = false; // it was meant for an earlier goroutine
    }

    if (running.preemption_holds != 0) return;
    self.alerts.fetch_and(~attention::preempted, relaxed);
    if (preempted && kind != mobility::ends) self.preemptions = self.preemptions + 1;
    if (kind == mobility::stays && preempted) {
        suspend(self, wake_reason::preempt);
    } else if (kind == mobility::may_move && (preempted || self.held == nullptr)) {
        if (self.held != nullptr) self.held->housekeeping_at = 0;
        step_aside(call, running, {preempted ? wake_reason::preempt : wake_reason::blocking_call});
    }
}

// Most calls that may block are back before a thread could take over, so this only alerts the
// monitor.
void begin_blocking() noexcept {
    const runtime_call call(mobility::stays);
    if (call.held() == nullptr || call.driven_by() != nullptr) return;
    scheduler& owner = call.thread()->owner;
    call.thread()->announced_block_at = std::uint64_t{call.held()->picks};
    if (call.held()->has_work() || owner.has_global_work() || !owner.suspended.empty()) {
        owner.watchman.hurry();
    }
}

void end_blocking() noexcept {
    const runtime_call call(mobility::stays);
    const goroutine* running = call.current();
    if (running == nullptr) return;
    call.thread()->announced_block_at = 0;
    if (call.held() == nullptr && running->preemption_holds == 0) {
        suspend(*call.thread(), wake_reason::blocking_call);
    }
}

} // namespace gort::detail
