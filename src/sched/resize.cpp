// Changing the number of processors while goroutines run.
//
// Processors are never destroyed. One that is beyond the count is shelved by whoever next has it to
// itself: its holder at the next housekeeping, or the monitor after taking it away.
#include "base/pages.hpp"
#include "sched/runtime_call.hpp"
#include "sched/scheduler.hpp"

#include <mutex>

namespace gort::detail {

void scheduler::add_processors(std::uint32_t ordinary) noexcept {
    for (std::uint32_t index = processor_count_.load(relaxed); index <= ordinary; ++index) {
        processors_[index] =
            new (map_pages(sizeof(processor), "a processor")) processor(*this, index);
        processor_count_.store(index + 1, std::memory_order_release);
    }
}

std::uint32_t scheduler::set_procs(proc_setting setting) noexcept {
    std::unique_lock hold(resizing_);
    const std::uint32_t earlier = procs();
    if (setting.origin != proc_origin::following) {
        procs_origin_ = setting.origin;
    } else if (procs_origin_ != proc_origin::machine) {
        return earlier;
    }
    add_processors(setting.count);
    procs_ = setting.count;
    for (processor* one : processors().subspan(1, setting.count)) {
        if (one->shelved) reinstate(*one);
    }
    hold.unlock();
    if (setting.count >= earlier) return earlier;

    processor* kept = nullptr;
    while (processor* one = idle.take_idle()) {
        if (!try_shelve(*one)) one->next_idle = std::exchange(kept, one);
    }
    while (kept != nullptr) idle.release(*std::exchange(kept, kept->next_idle));
    idle.review_retirements();
    return earlier;
}

void scheduler::follow_default_procs() {
    if (procs_origin_ != proc_origin::machine) return;
    const nanos now = real_now();
    nanos last = default_read_at_.load(relaxed);
    if (now - last < second || !default_read_at_.compare_exchange_strong(last, now, relaxed))
        return;
    const std::uint32_t count = default_procs(chores.thread_id());
    const runtime_call call(mobility::stays);
    set_procs({count, proc_origin::following});
}

bool scheduler::try_shelve(processor& spare) noexcept {
    if (!is_surplus(spare)) return false;
    {
        const std::lock_guard hold(resizing_);
        if (!is_surplus(spare)) return false;
        while (goroutine* queued = spare.pop()) {
            note_moved({&queued, 1}, nullptr, wake_reason::global_queue);
            push_global(*queued);
        }
        if (spare.is_express()) express.end_trip();
        spare.shelved = true;
        in_use_ = in_use_ - 1;
    }
    if (has_global_work()) idle.notify();
    idle.watch(spare.timers.earliest());
    return true;
}

bool scheduler::try_reinstate(processor& one) noexcept {
    const std::lock_guard hold(resizing_);
    if (!one.shelved) return false;
    reinstate(one);
    return true;
}

void scheduler::reinstate(processor& shelved) noexcept {
    shelved.shelved = false;
    in_use_ = in_use_ + 1;
    idle.release(shelved);
}

} // namespace gort::detail
