// The default count of processors, and the public functions that set counts.
#include "sched/proc_count.hpp"

#include "base/cgroup.hpp"
#include "base/environment.hpp"
#include "base/system.hpp"
#include "sched/runtime.hpp"
#include "sched/runtime_call.hpp"
#include "sched/scheduler.hpp"

#include <gort/procs.hpp>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace gort::detail {

std::uint32_t default_procs(int thread) {
    constexpr int least_under_quota = 2;
    int count = std::min(usable_cores(thread), max_procs);
    if (count > least_under_quota) {
        count = std::clamp(cpu_quota().value_or(count), least_under_quota, count);
    }
    return static_cast<std::uint32_t>(count);
}

proc_setting initial_procs() {
    if (const auto count = number_from_environment("GORT_PROCS", 1, max_procs)) {
        return {static_cast<std::uint32_t>(*count), proc_origin::environment};
    }
    return {default_procs(0), proc_origin::machine};
}

namespace {

int apply(scheduler& owner, proc_setting setting) {
    if (owner.driven_by() != nullptr) return 1;
    const runtime_call call(mobility::stays);
    return static_cast<int>(owner.set_procs(setting));
}

} // namespace
} // namespace gort::detail

namespace gort {

using namespace detail;

int procs() {
    scheduler* owner = current_scheduler_if_made();
    if (owner == nullptr) return static_cast<int>(initial_procs().count);
    owner->follow_default_procs();
    return static_cast<int>(owner->procs());
}

int set_procs(int count) {
    if (count < 1 || count > max_procs) {
        throw std::invalid_argument("gort: set_procs needs a count from 1 to " +
                                    std::to_string(max_procs) + ", not " + std::to_string(count));
    }
    return apply(current_scheduler(), {static_cast<std::uint32_t>(count), proc_origin::call});
}

void set_default_procs() {
    scheduler& owner = current_scheduler();
    apply(owner, {default_procs(owner.chores.thread_id()), proc_origin::machine});
}

int set_max_threads(int count) {
    if (count < 1) {
        throw std::invalid_argument("gort: set_max_threads needs a positive count, not " +
                                    std::to_string(count));
    }
    janitor& chores = current_scheduler().chores;
    return static_cast<int>(chores.set_thread_limit(static_cast<std::uint32_t>(count)));
}

} // namespace gort
