// The border of a simulation. An object that depends on a clock or a scheduler remembers the run
// that made it, and a simulation refuses all but its own.
#pragma once

#include "sched/runtime_call.hpp"

#include <cstdint>
#include <source_location>

namespace gort::detail {

/// The caller's run, or zero outside a simulation.
std::uint64_t current_run() noexcept;

/// With no lock held. Fails the caller's simulation, if it is in one that did not make the object.
/// `thing` is a literal: "a channel from outside the simulation".
void check_border(runtime_call& call, std::uint64_t made_in, const char* thing,
                  std::source_location site = {}) noexcept;

/// Outside a call: fails the caller's simulation, if it is in one.
void refuse_in_simulation(const char* thing, std::source_location site = {}) noexcept;

} // namespace gort::detail
