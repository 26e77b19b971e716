// Sleeping. A goroutine parks and frees its thread; a plain thread blocks.
#pragma once

#include <gort/clock.hpp>
#include <gort/error.hpp>

#include <source_location>

namespace gort {

class context;

/// Never returns early. A length of zero or less returns at once, without yielding.
void sleep_for(interval length, std::source_location site = std::source_location::current());

void sleep_until(clock::time_point deadline,
                 std::source_location site = std::source_location::current());

/// These fail if the context is done already, or becomes so before the time is up.
[[nodiscard]] result<void> sleep_for(const context& limit, interval length,
                                     std::source_location site = std::source_location::current());

[[nodiscard]] result<void> sleep_until(const context& limit, clock::time_point deadline,
                                       std::source_location site = std::source_location::current());

} // namespace gort
