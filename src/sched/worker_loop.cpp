// What a thread does on its own stack: find a goroutine, run it, and sleep when there is none.
#include "sched/worker_loop.hpp"

#include "sched/crash_reports.hpp"
#include "sched/dispatch.hpp"
#include "sched/search.hpp"

#include <gort/go.hpp>

namespace gort::detail {
namespace {

/// Makes the calling thread a worker, inside gort, for as long as it lives.
class worker_scope {
public:
    explicit worker_scope(worker& self) noexcept : call(self, self.owner.observed()) {
        self.crossings = 1;
        self.alerts = call.observed() ? attention::observed : 0;
        self.bind();
        sanitizers::begin_unchecked();
        sanitizers::excuse_thread_locals();
    }
    ~worker_scope() { worker::unbind(); }

    runtime_call call;

private:
    signal_stack for_overflows_;
};

void attach(worker& self, processor& taken) noexcept {
    self.held = &taken;
    taken.holder = &self;
    taken.share = sharing::judged;
    taken.last_housekeeping = real_now();
    self.owner.watchman.rouse();
}

processor& detach(worker& self) noexcept {
    self.held->holder = nullptr;
    return *std::exchange(self.held, nullptr);
}

/// Null if the thread should end.
goroutine* find_work(runtime_call& call) noexcept {
    worker& self = *call.thread();
    scheduler& owner = self.owner;
    for (;;) {
        if (self.held == nullptr) {
            processor* taken = owner.idle.wait_for_work(self.sleep);
            if (taken == nullptr) return nullptr;
            attach(self, *taken);
            self.searching = true;
        }
        processor& held = *self.held;
        held.picks = held.picks + 1;
        goroutine* found = held.pop();
        if (found == nullptr && !self.searching) {
            self.searching = owner.idle.try_start_search(owner.procs());
        }
        if (found == nullptr && self.searching) found = search_for_work(call);

        const bool was_searching = std::exchange(self.searching, false);
        if (found != nullptr) {
            if (was_searching) owner.idle.finish_search();
            return found;
        }
        owner.idle.give_up(detach(self), was_searching);
    }
}

} // namespace

void run_worker(worker& self) noexcept {
    worker_scope scope(self);
    while (goroutine* next = find_work(scope.call)) run_from_loop(scope.call, *next);
}

void scheduler::drive(const std::function<void()>& main) {
    report_crashes();
    worker self(*this);
    worker_scope scope(self);
    runtime_call& call = scope.call;
    processor& only = *processors_[0];
    self.held = &only;
    only.share = sharing::kept;

    call.leave();
    go(std::cref(main));
    call.enter(mobility::stays);
    for (;;) {
        only.timers.fire_due(call, driver_->now());
        do {
            while (goroutine* runnable = only.pop()) driver_->add_runnable(*runnable);
        } while (take_global_work(only));

        if (goroutine* next = driver_->take_runnable()) {
            run_from_loop(call, *next);
        } else if (earliest_timer() == never || !driver_->advance_to(earliest_timer())) {
            return;
        }
    }
}

} // namespace gort::detail
