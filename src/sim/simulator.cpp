#include "sim/simulator.hpp"

#include "sched/spawn.hpp"
#include "sched/wait.hpp"

#include <gort/go.hpp>

#include <algorithm>
#include <vector>

namespace gort::detail {
namespace {

constinit std::atomic<std::uint64_t> runs_begun{0};

constexpr std::uint64_t abandoned_id = 0;
/// Tests keep large things on the stack, as they would on a main thread.
constexpr std::size_t main_stack_size = std::size_t{8} << 20;

} // namespace

std::optional<failure> simulator::run_once(runtime_call& loop, const plan& given) {
    begin(loop, given);
    run_until_stuck(loop);
    if (!verdict_ && live_ == 0) discard_timers(loop);
    if (!verdict_ && live_ != 0) {
        fail(main_returned_
                 ? verdict{failure_kind::leak, "a goroutine is still blocked at the end"}
                 : verdict{failure_kind::deadlock, "deadlock: every goroutine is blocked"});
    }
    sanitizers::acquire(this);
    if (!verdict_ && *given.has_failed) {
        loop.leave();
        const bool failed = (*given.has_failed)();
        loop.enter(mobility::stays);
        if (failed) fail({failure_kind::check, "a check failed"});
    }
    std::optional<verdict> found = std::exchange(verdict_, std::nullopt);
    if (!found) return std::nullopt;
    return conclude(loop, *std::move(found));
}

void simulator::begin(runtime_call& loop, const plan& given) {
    plan_ = given;
    run_id_ = ++runs_begun;
    elapsed_ = 0;
    steps_ = live_ = 0;
    main_returned_ = timers_are_ready_ = false;
    chosen_.reset();
    observer_ = nullptr;
    order_.reset(given.seed);
    log_.clear();
    world_.begin_run();
    loop.leave();
    go({.name = "main", .stack_size = main_stack_size}, {std::cref(*given.body), given.site});
    loop.enter(mobility::stays);
}

void simulator::run_until_stuck(runtime_call& loop) {
    for (collect(); !verdict_ && (chosen_ || !order_.empty() || get_unstuck(loop));) {
        if (!take_step()) return;
        goroutine* const next = chosen_ ? *chosen_ : order_.take();
        chosen_.reset();
        if (next != nullptr) {
            run_from_loop(loop, *next);
            *loop.thread()->exceptions = {}; // they are the goroutine's
        } else {
            timers_are_ready_ = false;
            loop.held()->timers.fire_any_earliest(loop, now());
        }
        collect(next);
    }
}

bool simulator::get_unstuck(runtime_call& loop) {
    const nanos next_timer = loop.held()->timers.earliest();
    if (observer_ != nullptr) {
        std::exchange(observer_, nullptr)->wake(loop, {wake_reason::other});
    } else if (!main_returned_ && next_timer != never) {
        elapsed_ = next_timer - epoch;
        log_.add({elapsed_, 0, "the clock moves to the next timer", "", {}});
    }
    collect();
    return !order_.empty();
}

// Callbacks that will never run are destroyed on a goroutine, since their captures may use gort.
void simulator::discard_timers(runtime_call& loop) {
    timer_queue& timers = loop.held()->timers;
    if (timers.earliest() == never) return;
    sanitizers::acquire(this);
    loop.leave();
    go({.name = "destroyer of pending timers"}, {[&timers] { timers.discard_all(); }, plan_.site});
    loop.enter(mobility::stays);
    run_until_stuck(loop);
}

void simulator::collect(const goroutine* left) {
    processor& held = *this_worker()->held;
    while (goroutine* runnable = held.pop()) {
        if (!runnable->has_started()) most_live_ = std::max(most_live_, ++live_);
        if (runnable == left && runnable->has_started()) {
            order_.add_behind_others(runnable);
        } else {
            order_.add(runnable);
        }
    }
    for (goroutine* intruded = nullptr; !world_.global_woken.take({&intruded, 1}, 1).empty();) {
        if (intruded->id == abandoned_id) {
            intruded->state = goroutine_state::free;
            continue;
        }
        fail({failure_kind::outside, std::string(goroutine_label(*intruded).c_str()) +
                                         ", was woken from outside the simulation, while waiting" +
                                         at_site(intruded->wait_site)});
    }
    if (!timers_are_ready_ && held.timers.earliest() <= now()) {
        timers_are_ready_ = true;
        order_.add(nullptr);
    }
}

bool simulator::take_step() {
    if (++steps_ > plan_.max_steps) {
        fail({failure_kind::step_limit, "the run passed its limit of " +
                                            std::to_string(plan_.max_steps) +
                                            " steps (max_steps), and may be endless"});
    }
    return !verdict_;
}

void simulator::fail(verdict found) noexcept {
    if (!verdict_) verdict_ = std::move(found);
}

void simulator::stop_running(runtime_call& call) noexcept {
    switch_away(call, *call.current(), nullptr);
    __builtin_unreachable();
}

void simulator::run(goroutine& self) noexcept {
    const auto note_own = [&](const char* action, std::source_location site) {
        sanitizers::begin_unchecked();
        log_.add({elapsed_, self.id, action, "", site});
        sanitizers::end_unchecked();
    };
    note_own("begins, having been started", self.start_site);
    std::optional<verdict> thrown;
    try {
        run_closure(self);
    } catch (...) {
        thrown = {failure_kind::exception,
                  "goroutine " + std::to_string(self.id) + " threw " + describe_current_exception(),
                  std::current_exception()};
    }
    note_own(thrown ? "throws" : "ends", {});
    if (thrown) {
        runtime_call call(*this_worker(), true); // entering in the usual way would offer a switch
        call.thread()->cross();
        sanitizers::begin_unchecked();
        sanitizers::release(this);
        fail(*std::move(thrown));
        stop_running(call);
    }
    --live_;
    main_returned_ |= self.id == main_id;
}

void simulator::offer_switch(runtime_call& call) noexcept {
    goroutine* const self = call.current();
    if (self == nullptr || self->preemption_holds != 0) return;
    // Only the end of the run and wait_until_blocked() acquire this.
    sanitizers::release(this);
    collect();
    if (!take_step()) stop_running(call);
    if (order_.empty()) return;
    goroutine* const next = order_.take_or_keep(self);
    if (next == self) return;
    chosen_ = next;
    switch_away(call, *self, nullptr);
}

void simulator::note(const goroutine* self, const char* action,
                     std::source_location site) noexcept {
    if (self != nullptr) log_.add({elapsed_, self->id, action, "", site});
}

void simulator::note_wait(goroutine& self, waiter& waiting) noexcept {
    self.simulated_wait = &waiting;
    log_.add({elapsed_, self.id, "waits for ", wait_text(self.state), self.wait_site});
}

void simulator::refuse(runtime_call& call, const char* thing, std::source_location site) noexcept {
    fail({failure_kind::outside,
          "goroutine " + std::to_string(call.current()->id) + " used " + thing + at_site(site)});
    stop_running(call);
}

bool simulator::wait_until_blocked(runtime_call& call, std::source_location site) noexcept {
    if (observer_ != nullptr) return false;
    waiter waiting(call, wakers::one, goroutine_state::sleep, site);
    observer_ = &waiting;
    waiting.wait(call);
    sanitizers::acquire(this);
    return true;
}

failure simulator::conclude(runtime_call& loop, verdict found) {
    std::vector<goroutine*> remaining;
    world_.records.for_each_live([&](goroutine& one) { remaining.push_back(&one); });
    std::ranges::sort(remaining, {}, &goroutine::id);
    failure made{.seed = plan_.seed,
                 .report = "gort: the simulation failed: " + found.cause + '\n' +
                           describe_goroutines(remaining) + log_.text(),
                 .kind = found.kind,
                 .exception = std::move(found.exception)};

    for (goroutine* one : remaining) {
        if (is_waiting(one->state)) one->simulated_wait->abandon();
        one->id = abandoned_id;
        one->state = goroutine_state::free;
    }
    // A wait_group outside the simulation would wait for them for ever.
    for (const goroutine* one : remaining) one->call_on_end(loop);
    loop.held()->timers.forget_all();
    return made;
}

void simulator::trim() noexcept {
    constexpr std::size_t worth_keeping = 256;
    if (std::exchange(most_live_, 0) <= worth_keeping) return;
    order_ = {};
    world_.trim_fully();
}

} // namespace gort::detail
