#include "reader/timebase.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gort::trace_tool {

timebase::timebase(std::vector<clock_reading> readings, std::uint64_t origin) {
    constexpr double endless = std::numeric_limits<double>::infinity();
    std::ranges::sort(readings, {}, &clock_reading::tick);
    const clock_reading first = readings.front();
    clock_reading last = first;
    segments_.push_back({first.tick, 0, endless, 1});
    for (const clock_reading& next : readings) {
        if (next.tick == last.tick || next.nanoseconds < last.nanoseconds) continue;
        const double slope = static_cast<double>(next.nanoseconds - last.nanoseconds) /
                             static_cast<double>(next.tick - last.tick);
        const auto reached = static_cast<double>(next.nanoseconds - first.nanoseconds);
        segments_.back().slope = slope;
        segments_.back().end = reached;
        segments_.push_back({next.tick, reached, endless, slope});
        last = next;
    }
    origin_ = since_first(origin);
}

double timebase::since_first(std::uint64_t tick) const {
    const auto after = std::ranges::upper_bound(segments_, tick, {}, &segment::tick);
    if (after == segments_.begin()) return -static_cast<double>(after->tick - tick) * after->slope;
    const segment& in = *(after - 1);
    return std::min(in.start + static_cast<double>(tick - in.tick) * in.slope, in.end);
}

nanos timebase::at(std::uint64_t tick) const {
    constexpr double limit = 0x1p53;
    return std::llround(std::clamp(since_first(tick) - origin_, -limit, limit));
}

} // namespace gort::trace_tool
