// How many processors there should be.
#pragma once

#include <cstdint>

namespace gort::detail {

enum class proc_origin : std::uint8_t {
    environment,
    call,
    machine,  // the default
    following // a new default, which gives way to an explicit setting
};

struct proc_setting {
    std::uint32_t count;
    proc_origin origin;
};

/// GORT_PROCS, or the default. Throws std::invalid_argument if the variable is malformed.
proc_setting initial_procs();

/// From the affinity of `thread` (zero is the caller) and the cgroup's quota.
std::uint32_t default_procs(int thread);

} // namespace gort::detail
