// Sleeping. A goroutine parks and frees its thread; a plain thread blocks.
#pragma once

#include <gort/clock.hpp>

#include <source_location>

namespace gort {

/// Never returns early. A length of zero or less returns at once, without yielding.
void sleep_for(interval length, std::source_location site = std::source_location::current());

void sleep_until(clock::time_point deadline,
                 std::source_location site = std::source_location::current());

} // namespace gort
