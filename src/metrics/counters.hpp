// The figures that take only a glance at each processor and worker: no lock, and no allocation.
#pragma once

#include <gort/metrics.hpp>

namespace gort::detail {

class scheduler;

/// Leaves alone the states, the queue lengths of processors, and the stacks.
void read_counters(const scheduler& owner, metrics_snapshot& into) noexcept;

} // namespace gort::detail
