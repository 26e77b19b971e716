#include "runtime.hpp"

#include <gort/metrics.hpp>

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <limits>
#include <optional>
#include <sstream>

namespace gort::prometheus::detail {
namespace {

using reading = std::optional<double>; // empty if the kernel does not say

double seconds_on(clockid_t clock) noexcept {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_nsec) / 1e9);
}

/// Numbered as in proc(5).
reading stat_field(int number, double unit) {
    std::string line;
    std::getline(std::ifstream("/proc/self/stat"), line, '\0');
    // The second field is the program's name in parentheses, which may hold anything.
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    std::string skipped;
    for (int field = 3; field < number; ++field) fields >> skipped;
    std::uint64_t value = 0;
    return fields >> value ? reading(static_cast<double>(value) * unit) : std::nullopt;
}

reading start_time() {
    // Worked out once, or it would seem to change.
    static const double booted = seconds_on(CLOCK_REALTIME) - seconds_on(CLOCK_BOOTTIME);
    const reading since_boot = stat_field(22, 1.0 / static_cast<double>(sysconf(_SC_CLK_TCK)));
    return since_boot ? reading(booted + *since_boot) : std::nullopt;
}

reading open_descriptors() {
    constexpr const char* directory = "/proc/self/fd";
    // From Linux 6.2 its size is the count.
    if (struct stat status{}; stat(directory, &status) == 0 && status.st_size > 0) {
        return static_cast<double>(status.st_size);
    }
    std::error_code error;
    double count = -1; // the listing has one of its own
    for (std::filesystem::directory_iterator one(directory, error); !error && one != end(one);
         one.increment(error)) {
        ++count;
    }
    return error ? std::nullopt : reading(count);
}

reading descriptor_limit() {
    rlimit limit{};
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? reading(limit.rlim_cur) : std::nullopt;
}

struct process_metric {
    std::string_view name;
    metric_type type;
    std::string_view help;
    reading (*read)();
};

constexpr auto process_metrics = std::to_array<process_metric>({
    {"process_cpu_seconds_total", metric_type::counter, "User and system processor time.",
     [] { return reading(seconds_on(CLOCK_PROCESS_CPUTIME_ID)); }},
    {"process_resident_memory_bytes", metric_type::gauge, "Memory that is resident.",
     [] { return stat_field(24, static_cast<double>(sysconf(_SC_PAGESIZE))); }},
    {"process_virtual_memory_bytes", metric_type::gauge, "Address space that is mapped.",
     [] { return stat_field(23, 1); }},
    {"process_open_fds", metric_type::gauge, "Open file descriptors.", &open_descriptors},
    {"process_max_fds", metric_type::gauge, "The limit on file descriptors.", &descriptor_limit},
    {"process_start_time_seconds", metric_type::gauge, "When the process began, in Unix time.",
     &start_time},
});

void write_labelled(exposition& out, std::string_view name, std::string_view value,
                    std::size_t count) {
    std::string labels;
    append_label(labels, name, value);
    out.add(labels, static_cast<double>(count));
}

void write_delays(exposition& out, std::string_view name, const delay_histogram& delays,
                  std::string_view help) {
    std::array<double, delay_histogram::bounds.size()> bounds{};
    std::ranges::transform(delay_histogram::bounds, bounds.begin(),
                           [](std::int64_t bound) { return static_cast<double>(bound) / 1e9; });
    out.begin(name, metric_type::histogram, help);
    out.add_histogram({}, bounds, delays.counts, delays.sum.count());
}

void write_snapshot(exposition& out, const metrics_snapshot& now) {
    const auto single = [&out](std::string_view name, auto value, std::string_view help) {
        out.begin(name, name.ends_with("_total") ? metric_type::counter : metric_type::gauge, help);
        out.add({}, static_cast<double>(value));
    };
    out.begin("gort_goroutines", metric_type::gauge, "Live goroutines, by what they are doing.");
    for (const auto& [state, count] : now.states) write_labelled(out, "state", state, count);
    single("gort_goroutines_started_total", now.goroutines_started, "Goroutines ever started.");
    single("gort_procs", now.procs, "Processors: how many goroutines can compute at once.");
    single("gort_idle_procs", now.idle_procs, "Processors with nothing to run.");
    single("gort_threads", now.threads, "Threads that run goroutines.");
    out.begin("gort_run_queue_length", metric_type::gauge, "Goroutines queued on a processor.");
    for (std::size_t number = 1; const std::size_t length : now.queue_lengths) {
        write_labelled(out, "processor", std::to_string(number++), length);
    }
    single("gort_global_queue_length", now.global_queue_length,
           "Queued goroutines that belong to no processor.");
    single("gort_steals_total", now.steals, "Times that a processor took goroutines from another.");
    single("gort_preemptions_total", now.preemptions,
           "Times that a goroutine was stopped for computing too long.");
    single("gort_handovers_total", now.handovers,
           "Times that a processor was taken from a blocked thread.");
    single("gort_stack_reserved_bytes", now.stack_reserved_bytes, "Address space of stacks.");
    single("gort_stack_resident_bytes", now.stack_resident_bytes, "Memory of stacks.");
    write_delays(out, "gort_scheduling_delay_seconds", now.scheduling_delay,
                 "Time from runnable to running, estimated from a sample.");
    write_delays(out, "gort_queue_stall_seconds", now.queue_stalls,
                 "Times of a millisecond or more for which a processor's queue stood still.");
}

} // namespace

void write_runtime_metrics(exposition& out) {
    write_snapshot(out, read_metrics());
    for (const process_metric& one : process_metrics) {
        if (const reading value = one.read()) {
            out.begin(one.name, one.type, one.help);
            out.add({}, *value);
        }
    }
}

bool is_runtime_name(std::string_view name) noexcept {
    return name.starts_with("gort_") ||
           std::ranges::count(process_metrics, name, &process_metric::name) != 0;
}

} // namespace gort::prometheus::detail
