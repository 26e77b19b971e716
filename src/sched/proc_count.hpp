// How many processors there should be.
#pragma once

#include <cstdint>

namespace gort::detail {

/// GORT_PROCS, or the default. Throws std::invalid_argument if the variable is malformed.
std::uint32_t initial_procs();

} // namespace gort::detail
