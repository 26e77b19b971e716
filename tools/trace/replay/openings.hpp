// What the goroutines that are older than a trace were doing when it began. That shows only later:
// in the first thing that happens to each, or else in the census.
#pragma once

#include "replay/story.hpp"

#include <unordered_map>

namespace gort::trace_tool {

struct opening {
    state_kind state = state_kind::unknown;
    wait_kind wait = no_wait;
    std::uint32_t site = 0;
    std::uint64_t object = 0;
};

/// Both are by goroutine id.
struct openings {
    std::unordered_map<std::uint64_t, opening> states;
    /// How many regions it ends that it did not begin in the trace.
    std::unordered_map<std::uint64_t, std::size_t> region_ends;
};

[[nodiscard]] openings find_openings(const trace_file& trace, const progress_report& progress);

} // namespace gort::trace_tool
