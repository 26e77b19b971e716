// Short uses of gort, each of which checks its own totals. Any number may run at once.
#pragma once

#include <cstdint>
#include <random>
#include <source_location>
#include <span>

namespace soak {

using dice = std::minstd_rand;

struct episode {
    const char* name;
    /// Returns how many things it counted.
    std::int64_t (*run)(dice& random);
};

std::span<const episode> episodes();

/// Ends the process with a report unless the condition holds.
void require(bool condition, std::source_location site = std::source_location::current());

} // namespace soak
