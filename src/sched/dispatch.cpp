// The life of a goroutine on a stack: binding one, running, ending, and the uncommon switches,
// among them gort::yield().
#include "sched/dispatch.hpp"

#include "sched/debug_seam.hpp"
#include "sched/handover.hpp"
#include "sched/spawn.hpp"

#include <gort/go.hpp>

#include <sched.h>

namespace gort::detail {
namespace {

bool guard_moves(const goroutine& one) noexcept {
    return (one.needs_now() & switch_needs::movable_guard) != 0;
}

bool needs_loop(const goroutine& one) noexcept {
    return (one.needs_now() & switch_needs::worker_loop) != 0;
}

bool is_sanitized(const goroutine& one) noexcept {
    return (one.needs_now() & switch_needs::sanitizer) != 0;
}

bool is_timed(const goroutine& one) noexcept {
    return (one.needs_now() & switch_needs::timed) != 0;
}

void bind_stack(processor& held, goroutine& fresh) noexcept {
    stack_pool& pool = held.owner.stacks[fresh.size_class];
    stack& bound = fresh.size_class == default_size_class
                       ? held.stacks.take(pool)
                       : *static_cast<stack*>(pool.take(1).first);
    if (!guard_moves(fresh)) ensure_guard(bound);
    fresh.own_stack = &bound;
}

[[gnu::always_inline]] inline void resume_as_needed(resumable& from, saved_registers to,
                                                    bool movable_guards) noexcept {
    if (movable_guards) {
        resume<guard_method::movable>(from, to);
    } else {
        resume<guard_method::regions>(from, to);
    }
}

[[noreturn]] void run_goroutines(worker& thread) noexcept(false);

// Not noexcept, nor is anything between here and users' code: an exception that finds no handler at
// all terminates with the thrower's stack intact, and without running destructors that might wait.
[[noreturn]] void goroutine_entry(switch_arrival arrival) {
    mark_outermost_frame();
    worker& thread = *this_worker();
    if (guard_moves(*thread.chosen)) {
        complete_departure<guard_method::movable>(arrival);
    } else {
        complete_departure<guard_method::regions>(arrival);
    }
    run_goroutines(thread);
}

/// `registers` is null if `next` has not started, and then it has been given a stack.
[[gnu::always_inline]] inline void jump_to(worker& thread, resumable& from, goroutine& next,
                                           saved_registers registers) noexcept {
    if (guard_moves(next)) hold_guard(*next.own_stack);
    if (registers != nullptr) {
        resume_as_needed(from, registers, guard_moves(next));
    } else {
        thread.chosen = &next;
        start_on(from, *next.own_stack, &goroutine_entry);
    }
}

void return_to_loop(worker& thread, goroutine& self, goroutine* next) noexcept {
    thread.chosen = next;
    saved_registers loop = thread.loop.take_registers();
    if (is_sanitized(self)) self.fiber.leave_for(thread.fiber, thread.ended != nullptr);
    resumable nobody{.own_stack = self.own_stack}; // a dump would take saved registers for a park
    resume_as_needed(thread.ended != nullptr ? nobody : self, loop, guard_moves(self));
    if (is_sanitized(self)) self.fiber.arrive(&this_worker()->fiber);
}

/// Leaves a stack that no goroutine is on. Only this thread can take it from the cache.
[[noreturn]] void abandon_stack(worker& thread, stack& spent, goroutine* next) noexcept {
    processor& held = *thread.held;
    const bool movable = (held.owner.common_needs() & switch_needs::movable_guard) != 0;
    saved_registers target =
        next != nullptr && !needs_loop(*next) ? next->take_registers() : nullptr;
    if (target == nullptr) {
        thread.chosen = next;
        target = thread.loop.take_registers();
    } else if (movable) {
        hold_guard(*next->own_stack);
    }
    held.stacks.give(held.owner.stacks[default_size_class], spent);
    resumable nobody{.own_stack = &spent};
    resume_as_needed(nobody, target, movable);
    __builtin_unreachable();
}

[[gnu::always_inline]] inline void announce_end(runtime_call& call,
                                                const goroutine& ended) noexcept {
    if (observers::any()) [[unlikely]]
        return trace::ends(lent_call(call), ended);
    ended.call_on_end(lent_call(call));
}

/// Runs new goroutines one after another on this stack, for as long as such are next.
[[gnu::noinline]] void run_goroutines(worker& thread) noexcept(false) {
    goroutine* self = thread.chosen;
    if (is_sanitized(*self)) self->fiber.arrive(&thread.fiber);
    runtime_call call(thread, thread.owner.observed());
    if (call.observed()) sanitizers::begin_unchecked();
    for (;;) {
        call.thread()->current = self;
        *call.thread()->exceptions = {};
        call.thread()->first_float_mode.impose();
        note_running(*call.thread());
        call.leave();
        if ((self->needs & (switch_needs::driver | switch_needs::timed)) == 0) [[likely]] {
            run_closure(*self);
        } else if (driver* simulation = self->owner->driven_by()) {
            simulation->run(*self);
        } else {
            end_delay(*this_worker(), *self); // only one that took over a stack is still timed
            run_closure(*self);
        }
        call.enter(mobility::ends);

        worker& now_on = *call.thread();
        now_on.current = nullptr;
        self->state = goroutine_state::free;

        if (needs_loop(*self) || self->size_class != default_size_class || now_on.held == nullptr)
            [[unlikely]] {
            announce_end(call, *self);
            if (call.observed()) sanitizers::end_unchecked();
            now_on.ended = self;
            return_to_loop(now_on, *self, nullptr);
        }

        processor& held = *now_on.held;
        stack& own = *self->own_stack;
        announce_end(call, *self);
        held.records.give(held.owner.records, *self);

        self = pick(call, held);
        if (self == nullptr || self->has_started() || self->size_class != default_size_class) {
            abandon_stack(now_on, own, self);
        }
        self->own_stack = &own;
    }
}

void dispose_of(worker& thread, goroutine& ended) noexcept {
    stack& spent = *ended.own_stack;
    if (is_sanitized(ended)) {
        ended.fiber.destroy();
        // Only a new mapping makes the race detector forget the stack's last user.
        if (sanitizers::detects_races()) stack_pool::map_afresh({&spent, 1});
    }
    thread.owner.stacks[spent.size_class].give_one(spent);
    thread.owner.records.give_one(ended);
}

/// What the thread should run in place of `next`, which may be null. A pinned goroutine does not
/// come to the processor that picked it: the processor goes to its thread.
goroutine* respect_pins(worker& thread, goroutine* next) noexcept {
    if (next == thread.pinned) return next;
    if (next != nullptr && (next->needs & switch_needs::pinned) != 0) {
        std::exchange(next, nullptr)->pinned_to->grant(detach(thread));
    }
    if (thread.pinned == nullptr) return next;
    if (next != nullptr) thread.held->push_next(*next);
    if (thread.held != nullptr) pass_on(detach(thread));
    thread.owner.chores.count_idle_pin(1);
    attach(thread, *thread.await_grant(never));
    thread.owner.chores.count_idle_pin(-1);
    return thread.pinned;
}

} // namespace

void wake_observed(runtime_call& call, goroutine& parked, wake_cause cause) noexcept {
    if (observers::has(observers::wait_profile)) note_ended_wait(parked);
    trace::woken(call.thread(), parked, queue_for(call, parked), cause);
    enqueue(call, parked, [&](processor& held) {
        // Under the race detector a program should not pass because of one habitual order.
        const bool shuffles = observers::has(observers::shuffler) && call.driven_by() == nullptr;
        if (shuffles && call.choose(2) == 0) {
            held.push_woken(parked);
        } else {
            held.push_next(parked);
        }
    });
}

void observe_parking(worker& thread) noexcept {
    if (observers::has(observers::wait_profile) && thread.held != nullptr) {
        thread.held->clock_seen = real_now();
    }
    trace::parks(thread);
}

void observe_return(runtime_call& call) noexcept {
    trace::runs(*call.thread());
    if (observers::has(observers::wait_profile)) profile_ended_wait(call);
}

void return_at_once(runtime_call& call) noexcept {
    if (is_timed(*call.current())) end_delay(*call.thread(), *call.current());
    note_running(*call.thread());
}

void switch_carefully(worker& thread, goroutine& self, goroutine* next) noexcept {
    if (next != nullptr && !needs_loop(self) && !needs_loop(*next)) {
        const bool started = next->has_started();
        saved_registers registers = started ? next->take_registers() : nullptr;
        if (!started) bind_stack(*thread.held, *next);
        if (!started || registers != nullptr) {
            jump_to(thread, self, *next, registers);
            return;
        }
        // It is still leaving its stack. Waiting here could deadlock, if its thread has picked us.
    }
    return_to_loop(thread, self, next);
}

void run_from_loop(runtime_call& call, goroutine& first) noexcept {
    worker& thread = *call.thread();
    thread.chosen = &first;
    while (goroutine* next = respect_pins(thread, thread.chosen)) {
        saved_registers registers = nullptr;
        if (next->has_started()) {
            for (backoff waiting; (registers = next->take_registers()) == nullptr;) waiting.pause();
        } else {
            bind_stack(*thread.held, *next);
            if (is_sanitized(*next)) next->fiber.set_stack(*next->own_stack, next->id);
        }
        if (is_timed(*next)) end_delay(thread, *next);
        const bool sanitized = is_sanitized(*next);
        if (sanitized) thread.fiber.leave_for(next->fiber, false);
        jump_to(thread, thread.loop, *next, registers);
        if (sanitized) thread.fiber.arrive(nullptr);
        thread.current = nullptr;
        if (thread.ended != nullptr) {
            dispose_of(thread, *std::exchange(thread.ended, nullptr));
            return; // nothing is chosen
        }
    }
}

} // namespace gort::detail

void gort::yield(std::source_location site) {
    using namespace detail;
    runtime_call call(mobility::may_move);
    if (goroutine* self = call.current()) [[likely]] {
        call.note("yields", site);
        step_aside(call, *self, {wake_reason::yield, site});
    } else {
        sched_yield();
    }
}
