// Processors: how many goroutines may compute at once.
#pragma once

#include <gort/detail/errno.hpp>

namespace gort {

inline constexpr int max_procs = 1024;

/// The number of processors: GORT_PROCS if that is set, else the number of usable cores. If
/// GORT_PROCS is malformed, this and every call that starts the runtime throw
/// std::invalid_argument.
int procs();

} // namespace gort
