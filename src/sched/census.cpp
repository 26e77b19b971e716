#include "sched/census.hpp"

#include "sched/runtime.hpp"
#include "sched/scheduler.hpp"

namespace gort::detail {

goroutine_census take_census() {
    const runtime_call call(mobility::stays);
    scheduler* owner = current_scheduler_if_made();
    goroutine_census census;
    if (owner == nullptr) return census;
    owner->records.for_each_live([&](const goroutine& one) {
        ++census.live;
        if (is_waiting(one.state)) ++census.waiting;
    });
    return census;
}

} // namespace gort::detail
