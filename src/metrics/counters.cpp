#include "metrics/counters.hpp"

#include "sched/scheduler.hpp"

#include <algorithm>

namespace gort::detail {

void read_counters(const scheduler& owner, metrics_snapshot& into) noexcept {
    into.procs = static_cast<int>(owner.procs());
    into.idle_procs = static_cast<int>(std::min(owner.idle.idle_count(), owner.procs()));
    into.threads = static_cast<int>(owner.chores.threads());
    into.global_queue_length = owner.global_woken.size() + owner.global_fresh.size();
    into.goroutines_started = owner.ids_used();
    for (const processor* one : owner.processors()) {
        into.steals += one->robberies.load(relaxed);
        into.handovers += one->handovers;
    }
    for (const worker* one = owner.chores.newest_worker(); one != nullptr; one = one->next_worker) {
        into.preemptions += one->preemptions;
        one->delays.add_to(into.scheduling_delay);
    }
    owner.watchman.queue_stalls().add_to(into.queue_stalls);
}

} // namespace gort::detail
