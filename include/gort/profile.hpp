// Profiles: where the processor's time goes, where goroutines are, and where they wait.
//
//     gort::profiler running(gort::profile_kind::processor_time);
//     work();
//     const gort::profile found = running.stop(); // gort::pprof writes it for `go tool pprof`
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace gort {

namespace detail {
class profile_source;
}

enum class profile_kind : std::uint8_t {
    /// Of every thread in the process, in user code and in the kernel.
    processor_time,
    /// That goroutines spend in gort's waits, until they run again. A wait that began before the
    /// profile, or outlasts it, counts for the part that lies within it.
    blocked_time,
    /// How many are where, at one moment.
    goroutines,
};

struct profile {
    struct frame {
        std::string function; // demangled; empty if unknown
        std::string file;
        int line = 0;
    };

    /// One without an address stands for something other than code, and has a name in brackets.
    struct location {
        std::uintptr_t address = 0;
        /// The functions that were inlined here, innermost first, and then the one that holds them.
        std::vector<frame> frames;
    };

    struct sample {
        /// Places in `locations`, innermost first.
        std::vector<std::size_t> stack;
        /// As in metrics_snapshot::states; empty for processor time. It never dangles.
        std::string_view state;
        /// Of sampling periods, waits or goroutines.
        std::int64_t count = 0;
        std::chrono::nanoseconds time{};
    };

    profile_kind kind = profile_kind::goroutines;
    std::chrono::system_clock::time_point began;
    std::chrono::nanoseconds duration{};
    /// The processor time between samples; zero for the other kinds.
    std::chrono::nanoseconds period{};
    std::vector<location> locations;
    std::vector<sample> samples;
};

/// The stacks that dump_goroutines() would show.
[[nodiscard]] profile profile_goroutines();

/// Another profiler of the same kind is running.
class profiler_busy : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Samples from its construction until stop(). No system call fails with EINTR because of it, and
/// it leaves SIGPROF and the interval timers to the program. Simulations' waits are left out.
class [[nodiscard]] profiler {
public:
    /// `frequency` is for processor time: samples for each second of it, from 1 to 10,000. Throws
    /// std::invalid_argument for any other, and for profile_kind::goroutines; profiler_busy; and
    /// std::system_error if the kernel cannot list the threads, or make one or a timer.
    explicit profiler(profile_kind kind, int frequency = 100);
    profiler(profiler&& other) noexcept;
    profiler& operator=(profiler&& other) noexcept;
    /// Discards the samples, if it still runs.
    ~profiler();

    /// Throws std::logic_error if it has been stopped already.
    [[nodiscard]] profile stop();

private:
    std::unique_ptr<detail::profile_source> source_;
};

} // namespace gort
