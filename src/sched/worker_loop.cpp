// What a thread does on its own stack: find a goroutine, run it, and sleep when there is none.
#include "sched/worker_loop.hpp"

#include "sched/crash_reports.hpp"
#include "sched/dispatch.hpp"
#include "sched/handover.hpp"
#include "sched/search.hpp"

namespace gort::detail {
namespace {

/// Makes the thread a searcher with a processor. False if it should end.
bool wait_for_processor(worker& self) noexcept {
    processor* taken = self.owner.idle.wait_for_work(self.sleep);
    if (taken == nullptr) return false;
    attach(self, *taken);
    self.searching = true;
    taken->last_housekeeping = taken->clock_seen = real_now();
    if (taken->is_express()) self.owner.express.begin_trip(taken->last_housekeeping);
    if (taken->has_work() || self.owner.is_surplus(*taken)) taken->housekeeping_at = 0;
    return true;
}

goroutine* look_further(runtime_call& call) noexcept {
    worker& self = *call.thread();
    scheduler& owner = self.owner;
    if (self.held->is_express()) return owner.express.search(call);
    if (!self.searching) self.searching = owner.idle.try_start_search(owner.procs());
    return self.searching ? search_for_work(call) : nullptr;
}

/// Null if the thread should end.
goroutine* find_work(runtime_call& call) noexcept {
    worker& self = *call.thread();
    scheduler& owner = self.owner;
    while (self.held != nullptr || wait_for_processor(self)) {
        processor& held = *self.held;
        held.picks = held.picks + 1;
        const bool keeps = held.picks < held.housekeeping_at || keep_house(call, held);
        goroutine* found = keeps ? held.pop() : nullptr;
        if (keeps && found == nullptr) found = look_further(call);

        const bool was_searching = std::exchange(self.searching, false);
        if (found == nullptr && keeps && !owner.is_surplus(held) && owner.suspended.empty()) {
            owner.idle.give_up(detach(self), was_searching);
            continue;
        }
        if (was_searching) owner.idle.finish_search();
        if (found != nullptr) return found;
        vacate(self);
    }
    return nullptr;
}

} // namespace

void run_worker(worker& self) noexcept {
    worker_scope scope(self);
    self.probe.adopt_this_thread();
    self.timer.create();
    self.has_short_slices = false;
    while (goroutine* next = find_work(scope.call)) {
        run_from_loop(scope.call, *next);
        // A goroutine that ends while pinned may have left the thread unfit for others.
        if (std::exchange(self.pinned, nullptr) != nullptr) {
            self.pins = 0;
            self.owner.chores.note_lost_thread();
            if (self.held != nullptr) pass_on(detach(self));
            break;
        }
    }
    self.timer.destroy();
    trace::retire(self);
}

worker_scope::worker_scope(worker& self) noexcept : call(self, self.owner.observed()) {
    self.crossings.store(1, relaxed);
    self.alerts.store(attention::lost | (call.observed() ? attention::observed : 0), relaxed);
    self.bind();
    sanitizers::begin_unchecked();
    sanitizers::excuse_thread_locals();
}

driven_thread::driven_thread(scheduler& driven) noexcept : self_(driven) {
    report_crashes();
    self_.held = &driven.first_processor();
    self_.held->share = sharing::kept;
    self_.alerts.fetch_and(~attention::lost, relaxed);
}

} // namespace gort::detail
