// Recording what the scheduler does, for `gort-trace` to show. GORT_TRACE=file needs none of this.
//
//     gort::flight_recorder recent;
//     {
//         const gort::trace_region step("parse");
//         ...
//     }
//     if (too_slow) recent.snapshot("slow.trace");
//
// Goroutines of a simulation are not traced.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <source_location>
#include <string>
#include <string_view>

namespace gort {

struct trace_totals {
    std::uint64_t bytes;
    std::uint64_t lost_events; // dropped because the file took them too slowly
};

/// Replaces the file. Throws std::logic_error if a trace is being taken, and std::system_error if
/// the file cannot be opened or another process traces to it.
void start_trace(const std::string& path);
/// Writes to a duplicate of the descriptor, which may be a pipe or a socket.
void start_trace(int descriptor);

/// Returns once all is written. Throws std::logic_error if no trace is being taken, and
/// std::system_error if a write failed. A trace that is not stopped ends at exit.
trace_totals stop_trace();

/// Whether a trace is being taken or a flight recorder runs, so that a mark would be seen.
[[nodiscard]] bool is_tracing() noexcept;

struct flight_options {
    /// Older events are forgotten, and so are the oldest beyond `max_bytes`.
    std::chrono::nanoseconds keep = std::chrono::seconds(10);
    std::size_t max_bytes = std::size_t{10} << 20;
};

/// Keeps the latest events in memory while it lives. One may exist at a time, beside a trace.
class [[nodiscard]] flight_recorder {
public:
    /// Throws std::logic_error if there is one already, and std::invalid_argument unless both
    /// limits are positive.
    explicit flight_recorder(flight_options options = {});
    flight_recorder(const flight_recorder&) = delete;
    flight_recorder& operator=(const flight_recorder&) = delete;
    ~flight_recorder();

    /// Writes what it holds as a trace, and goes on recording. Throws std::system_error if that
    /// fails, with std::errc::device_or_resource_busy if another snapshot is under way.
    // NOLINTBEGIN(modernize-use-nodiscard): the file is the point
    trace_totals snapshot(const std::string& path) const;
    trace_totals snapshot(int descriptor) const;
    // NOLINTEND(modernize-use-nodiscard)
};

/// Texts in a trace are cut to this many bytes, between characters.
inline constexpr std::size_t longest_trace_text = 200;

/// A moment that the viewer can jump to.
void trace_mark(std::string_view text, std::source_location site = std::source_location::current());

/// Names what the goroutine, or thread, does while this lives. Regions nest.
class [[nodiscard]] trace_region {
public:
    explicit trace_region(std::string_view name,
                          std::source_location site = std::source_location::current());
    trace_region(const trace_region&) = delete;
    trace_region& operator=(const trace_region&) = delete;
    ~trace_region();
};

} // namespace gort

/// A mark that is safe at any instruction: for signal handlers, and for a debugger to call.
extern "C" void gort_trace_mark(const char* text) noexcept;
