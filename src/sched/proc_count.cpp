#include "sched/proc_count.hpp"

#include "base/cgroup.hpp"
#include "base/environment.hpp"
#include "base/system.hpp"

#include <gort/procs.hpp>

#include <algorithm>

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

} // namespace gort::detail
