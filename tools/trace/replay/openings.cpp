#include "replay/openings.hpp"

#include <algorithm>
#include <unordered_set>

namespace gort::trace_tool {
namespace {

class opening_search {
public:
    void take(const event& next) {
        const std::uint64_t id = next.subject;
        if (next.kind == event_kind::exists) {
            take_census(next);
        } else if (next.time < 0) {
            return;
        } else if (next.kind == event_kind::start) {
            seen_.insert(id);
            found.states.erase(id); // a census is timed from before it looks
        } else if (next.kind == event_kind::wake) {
            settle(id, {state_kind::waiting, next.wait});
        } else if (next.kind == event_kind::run) {
            settle(id, {state_kind::runnable});
        } else if (next.kind == event_kind::end) {
            settle(id, {});
            if (!found.states.contains(id)) seen_.erase(id); // or memory would grow with the trace
        } else if (next.kind == event_kind::sync || next.kind == event_kind::park ||
                   next.kind == event_kind::yield || next.kind == event_kind::suspend) {
            settle(id, {});
        } else if (next.kind == event_kind::region_begin) {
            ++depths_[next.goroutine];
        } else if (next.kind == event_kind::region_end) {
            end_region(next.goroutine);
        }
    }

    openings found;

private:
    void take_census(const event& next) {
        if (next.wait == wait_kind::none || seen_.contains(next.subject)) return;
        found.states[next.subject] = {state_kind::waiting, next.wait, next.wait_site, next.object};
    }

    void settle(std::uint64_t id, const opening& implied) {
        if (id == 0 || !seen_.insert(id).second) return;
        opening& known = found.states[id];
        if (known.wait != implied.wait || known.state != implied.state) known = implied;
    }

    void end_region(std::uint64_t id) {
        const auto depth = depths_.find(id);
        if (depth == depths_.end()) {
            ++found.region_ends[id];
        } else if (--depth->second == 0) {
            depths_.erase(depth);
        }
    }

    std::unordered_set<std::uint64_t> seen_;
    std::unordered_map<std::uint64_t, std::size_t> depths_; // of regions that began in the trace
};

} // namespace

openings find_openings(const trace_file& trace, const progress_report& progress) {
    opening_search search;
    // After a loss, a goroutine that is new to us need not be old.
    const auto gap =
        std::ranges::find_if(trace.losses, [](const loss& next) { return next.end >= 0; });
    bool has_past = trace.census_count > 0;
    trace.for_each(
        [&](const event& next) {
            has_past = has_past || next.time < 0;
            if (!has_past || (gap != trace.losses.end() && next.time >= gap->start)) return false;
            // A snapshot that is cut short lacks what happened between its end and its census.
            if (trace.truncated && trace.duration > 0 && next.time > trace.duration) return false;
            search.take(next);
            return true;
        },
        progress);
    return std::move(search.found);
}

} // namespace gort::trace_tool
