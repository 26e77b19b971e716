// Starting, stopping and trimming a scheduler, and its global queue, which processor::overflow()
// feeds.
#include "sched/scheduler.hpp"

#include "base/pages.hpp"
#include "base/report.hpp"
#include "sched/runtime.hpp"
#include "stack/guards.hpp"

#include <algorithm>
#include <memory>

namespace gort::detail {

scheduler::scheduler() {
    if (choose_guard_method() == guard_method::movable)
        common_needs_ |= switch_needs::movable_guard;
    if (sanitizers::any()) common_needs_ |= switch_needs::sanitizer;
    if (sanitizers::detects_races()) observers::add(observers::shuffler);
    for (std::uint8_t size_class = 0; stack_pool & pool : stacks) pool.set_size_class(size_class++);
}

scheduler::scheduler(driver& its_driver) : scheduler() {
    driver_ = &its_driver;
    common_needs_ |= switch_needs::driver;
    procs_ = 1;
    add_processors(1);
}

scheduler::~scheduler() {
    for (processor* one : processors()) {
        std::destroy_at(one);
        unmap_pages(one, sizeof(processor));
    }
}

void scheduler::renew_procs() {
    if (procs_origin_ != proc_origin::call) set_procs(initial_procs());
}

void scheduler::start() {
    chores.read_thread_limit();
    default_read_at_ = real_now();
    idle.set_stopping(false);
    chores.start();
}

void scheduler::stop() noexcept {
    idle.set_stopping(true);
    chores.stop();
    events.stop();
    trim_fully();
}

void scheduler::begin_run() noexcept {
    processor& only = first_processor();
    while (only.pop() != nullptr) {
    }
    only.fresh_turn = false;
    only.next_id = only.id_limit = 0;
    next_id_ = 1;
    most_ids_seen_ = 0;
}

void scheduler::push_global(goroutine& runnable) noexcept {
    goroutine* const arrival = &runnable;
    (runnable.has_started() ? global_woken : global_fresh).push({&arrival, 1});
}

void scheduler::inject(goroutine& runnable) noexcept {
    refuse_if_forked();
    (runnable.has_started() ? global_woken : global_fresh).admit(runnable);
    idle.notify();
    revive();
}

// Objects remember their scheduler, and may be used after a shutdown.
void scheduler::revive() const noexcept {
    if (driver_ == nullptr && this_worker() == nullptr) revive_real_scheduler();
}

void processor::overflow(queue& full, goroutine& runnable) noexcept {
    std::array<goroutine*, queue_capacity / 2> moved;
    const std::uint32_t count =
        full.take_oldest_half([&](std::uint32_t offset, goroutine* one) { moved[offset] = one; });
    static_cast<void>(full.push(&runnable));
    if (count == 0) return;
    note_moved({moved.data(), count}, nullptr, wake_reason::global_queue);
    (&full == &woken ? owner.global_woken : owner.global_fresh).push({moved.data(), count});
    owner.idle.notify();
}

void scheduler::arm(runtime_call& call, timer_entry& entry, nanos due) noexcept {
    processor* held = call.held();
    const bool local = held != nullptr && &held->owner == this;
    if (!local) [[unlikely]] {
        refuse_if_forked();
        if (driver_ != nullptr) fatal("a simulation's timer was used outside it");
    }
    (local ? *held : first_processor()).timers.add(entry, due);
    if (!local || idle.watcher_oversleeps(due)) idle.watch(due);
    if (!local) revive();
}

std::uint64_t scheduler::ids_used() const noexcept {
    // A processor that reserves more meanwhile can make this come out lower than last time.
    auto used = static_cast<std::int64_t>(next_id_.load(relaxed) - 1);
    for (const processor* one : processors()) {
        const auto unused = static_cast<std::int64_t>(glance(one->id_limit) - glance(one->next_id));
        used -= std::clamp<std::int64_t>(unused, 0, ids_per_batch);
    }
    std::int64_t most = most_ids_seen_.load(relaxed);
    while (used > most && !most_ids_seen_.compare_exchange_weak(most, used, relaxed)) {
    }
    return static_cast<std::uint64_t>(std::max(used, most));
}

nanos scheduler::earliest_timer() const noexcept {
    nanos earliest = never;
    for (const processor* one : processors()) earliest = std::min(earliest, one->timers.earliest());
    return earliest;
}

void scheduler::flush_caches(processor& held) noexcept {
    held.flush_wanted = false;
    held.records.flush(records);
    held.stacks.flush(stacks[default_size_class]);
}

void scheduler::trim(const std::function<void()>& meanwhile) noexcept {
    for (processor* one : processors()) {
        one->flush_wanted = true;
        one->timers.trim();
        const std::lock_guard hold(resizing_);
        if (one->shelved) flush_caches(*one);
    }
    idle.for_each_idle([&](processor& one) { flush_caches(one); });
    records.trim(meanwhile);
    for (stack_pool& pool : stacks) pool.trim(meanwhile);
}

// The first pass spares what was used lately, but marks it as unused for the second.
void scheduler::trim_fully() noexcept {
    for (int pass = 0; pass < 2; ++pass) trim([] {});
}

bool scheduler::has_shareable_work() const noexcept {
    return has_global_work() || std::ranges::any_of(processors(), [](const processor* one) {
               return !one->is_kept() && one->has_work();
           });
}

bool scheduler::block(sleeper& one, nanos deadline, bool watching) noexcept {
    auto& bed = static_cast<worker::bed&>(one);
    bed.steering.begin_wait(this_worker()->probe.id());
    const bool has_events = watching && events.sleep_until(bed.alarm, deadline);
    if (!watching) bed.alarm.wait_until(deadline);
    bed.steering.end_wait();
    return has_events;
}

void scheduler::unblock(sleeper& one, bool watching) noexcept {
    auto& bed = static_cast<worker::bed&>(one);
    bed.offer_own_core();
    bed.alarm.signal();
    if (watching) events.interrupt(bed.alarm);
}

nanos scheduler::retirement_time() const noexcept {
    return chores.has_spare_threads() ? real_now() + (3 * second) : never;
}

} // namespace gort::detail
