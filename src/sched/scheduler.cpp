#include "sched/scheduler.hpp"

#include "base/pages.hpp"
#include "stack/guards.hpp"

#include <algorithm>
#include <memory>

namespace gort::detail {

scheduler::scheduler() {
    if (choose_guard_method() == guard_method::movable)
        common_needs_ |= switch_needs::movable_guard;
    if (sanitizers::any()) common_needs_ |= switch_needs::sanitizer;
    for (std::uint8_t size_class = 0; stack_pool & pool : stacks) pool.set_size_class(size_class++);
}

scheduler::scheduler(driver& its_driver) : scheduler() {
    driver_ = &its_driver;
    common_needs_ |= switch_needs::driver;
    procs_ = 1;
    add_processor();
}

scheduler::~scheduler() {
    for (processor* one : processors()) {
        std::destroy_at(one);
        unmap_pages(one, sizeof(processor));
    }
}

void scheduler::start(std::uint32_t procs) {
    procs_ = procs;
    while (processors().size() < procs) idle.give_up(add_processor(), false);
    chores.start();
}

processor& scheduler::add_processor() noexcept {
    const std::uint32_t index = processor_count_.load(relaxed);
    auto* added = new (map_pages(sizeof(processor), "a processor")) processor(*this, index);
    processors_[index] = added;
    processor_count_.store(index + 1, std::memory_order_release);
    return *added;
}

void scheduler::inject(goroutine& runnable) noexcept {
    goroutine* const arrival = &runnable;
    (runnable.has_started() ? global_woken : global_fresh).push({&arrival, 1});
    idle.notify();
}

void processor::overflow(queue& full, goroutine& runnable) noexcept {
    std::array<goroutine*, queue_capacity / 2> moved;
    const std::uint32_t count =
        full.take_oldest_half([&](std::uint32_t offset, goroutine* one) { moved[offset] = one; });
    static_cast<void>(full.push(&runnable));
    if (count == 0) return;
    (&full == &woken ? owner.global_woken : owner.global_fresh).push({moved.data(), count});
    owner.idle.notify();
}

void scheduler::arm(runtime_call& call, timer_entry& entry, nanos due) noexcept {
    processor* held = call.held();
    const bool local = held != nullptr && &held->owner == this;
    (local ? held : processors_[0])->timers.add(entry, due);
    if (!local || idle.watcher_oversleeps(due)) idle.watch(due);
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

bool scheduler::has_shareable_work() const noexcept {
    return !global_woken.empty() || !global_fresh.empty() ||
           std::ranges::any_of(processors(), [](const processor* one) {
               return one->share != sharing::kept && one->has_work();
           });
}

void scheduler::block(sleeper& one, nanos deadline, bool /*watching*/) noexcept {
    static_cast<worker::bed&>(one).alarm.wait_until(deadline);
}

void scheduler::unblock(sleeper& one, bool /*watching*/) noexcept {
    static_cast<worker::bed&>(one).alarm.signal();
}

nanos scheduler::retirement_time() const noexcept {
    return chores.has_spare_threads() ? real_now() + (3 * second) : never;
}

} // namespace gort::detail
