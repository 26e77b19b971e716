// Turns the ticks of a trace into nanoseconds.
#pragma once

#include "reader/reader.hpp"

namespace gort::trace_tool {

struct clock_reading {
    std::uint64_t tick = 0;
    std::uint64_t nanoseconds = 0;
};

class timebase {
public:
    timebase() = default;
    /// Needs at least one reading. `origin` is the tick of time 0.
    timebase(std::vector<clock_reading> readings, std::uint64_t origin);

    /// Never decreases as the tick grows, and is small enough to be exact as a double.
    [[nodiscard]] nanos at(std::uint64_t tick) const;

private:
    struct segment {
        std::uint64_t tick;
        double start;
        double end;
        double slope;
    };

    [[nodiscard]] double since_first(std::uint64_t tick) const;

    std::vector<segment> segments_;
    double origin_ = 0;
};

} // namespace gort::trace_tool
