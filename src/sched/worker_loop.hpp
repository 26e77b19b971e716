#pragma once

#include "sched/worker.hpp"

namespace gort::detail {

/// The body of a worker's thread. Returns when the thread is no longer wanted.
void run_worker(worker& self) noexcept;

} // namespace gort::detail
