// Metrics, hooks, traces, profiles and dumps. Each also sees whatever other episodes are doing.
#include "episodes.hpp"

#include <atomic>
#include <sstream>

namespace soak {
namespace {

/// Goroutines that are parked while this lives. No others wait on a nil channel, and the episodes
/// that use these take turns, so they can be counted exactly.
class sleepers {
public:
    static constexpr std::string_view state = "nil_chan";

    sleepers(const std::string& name, int size) {
        for (int i = 0; i < size; ++i) {
            group_.go({.name = name},
                      [this] { require_error(recv_chan<int>().recv(alive_), errc::cancelled); });
        }
        while (std::cmp_not_equal(read_metrics().goroutines(state), size)) sleep_for(100us);
    }
    ~sleepers() { alive_.cancel(); }

private:
    cancel_scope alive_ = with_cancel({});
    wait_group group_;
};

count metrics(dice& random) {
    const int size = any_size(random, 5);
    const metrics_snapshot before = read_metrics();
    const sleepers waiting("counted", size);
    const metrics_snapshot after = read_metrics();
    require(after.goroutines_started >= before.goroutines_started + static_cast<unsigned>(size));
    require(after.steals >= before.steals && after.preemptions >= before.preemptions &&
            after.handovers >= before.handovers && after.stack_reserved_bytes != 0);
    return size;
}

count hooks(dice& random) {
    const std::string name = unique_name();
    const int size = any_size(random, 5);
    std::atomic<int> started{0};
    std::atomic<int> exited{0};
    const goroutine_hooks counting({
        .on_start = [&](const goroutine_info& one) { started += one.name == name ? 1 : 0; },
        .on_exit = [&](const goroutine_info& one) { exited += one.name == name ? 1 : 0; },
    });
    wait_group group;
    for (int i = 0; i < size; ++i) group.go({.name = name}, [] { yield(); });
    group.wait();
    require(started == size && exited == size);
    return size;
}

count traces(dice& random) {
    const scratch_file whole;
    const scratch_file latest;
    const std::string mark = unique_name();
    const flight_recorder recent({.max_bytes = 1 << 20});
    start_trace(whole.descriptor());
    {
        const trace_region step("queueing");
        const sleepers waiting("traced", any_size(random, 5));
        trace_mark(mark);
        sleep_for(a_moment(random));
    }
    require(is_tracing() && recent.snapshot(latest.path()).bytes == latest.contents().size());
    const trace_totals totals = stop_trace();
    const std::string written = whole.contents();
    require(totals.bytes == written.size() && (written.contains(mark) || totals.lost_events != 0));
    return std::ssize(written);
}

/// The total of the samples in `state`. Each sample of the profile must be sound.
count count_in(const profile& taken, std::string_view state) {
    count total = 0;
    for (const profile::sample& one : taken.samples) {
        for (const std::size_t place : one.stack) require(place < taken.locations.size());
        if (one.state == state) total += one.count;
    }
    return total;
}

count profiles(dice& random) {
    profiler computing(profile_kind::processor_time, 100 * any_size(random, 6));
    profiler blocked(profile_kind::blocked_time);
    const int size = any_size(random, 5);
    const sleepers waiting("profiled", size);
    require(count_in(profile_goroutines(), sleepers::state) == size);
    sleep_for(4 * a_moment(random));
    require(count_in(blocked.stop(), sleepers::state) == size);
    return size + count_in(computing.stop(), "");
}

count dumps(dice& random) {
    const std::string name = unique_name();
    const int size = any_size(random, 4);
    const sleepers waiting(name, size);
    std::ostringstream dump;
    dump_goroutines(dump);
    require(dump.view().contains(name));
    return size;
}

// While most of these run, the scheduler leaves its fastest paths.
const enrolment of_observers{
    {"metrics", metrics, 2, &instruments}, {"hooks", hooks, 4},
    {"traces", traces, 4, &instruments},   {"profiles", profiles, 4, &instruments},
    {"dumps", dumps, 4, &instruments},
};

} // namespace
} // namespace soak
