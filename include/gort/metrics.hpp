// The runtime's own figures. They are always kept, and are summed only when someone asks.
//
//     const gort::metrics_snapshot now = gort::read_metrics();
//     std::cout << now.goroutines() << " goroutines on " << now.threads << " threads\n";
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace gort {

/// Lengths of time, counted by size.
struct delay_histogram {
    /// In nanoseconds: 1, 2.5 and 5 in each decade from 1 µs to 10 s.
    static constexpr auto bounds = [] {
        std::array<std::int64_t, 22> all{1'000, 2'500, 5'000};
        for (std::size_t i = 3; i < all.size(); ++i) all[i] = 10 * all[i - 3];
        return all;
    }();

    /// Each counts what is above the bound before it, and up to its own. The last has no bound.
    std::array<std::uint64_t, bounds.size() + 1> counts{};
    std::chrono::duration<double> sum{};

    [[nodiscard]] std::uint64_t count() const noexcept { return count_above({}); }
    /// Counts the buckets that lie wholly above `limit`.
    [[nodiscard]] std::uint64_t count_above(std::chrono::nanoseconds limit) const noexcept;
};

struct metrics_snapshot {
    struct state_count {
        std::string_view state; // never dangles
        std::size_t count = 0;
    };

    /// Every state, also if no goroutine is in it: "running", "runnable", "suspended" (on its own
    /// thread, until it has a processor), "blocked" (in the kernel), and then one for each kind of
    /// wait, such as "chan_recv" and "mutex".
    std::vector<state_count> states;

    int procs = 0;
    int idle_procs = 0;
    /// Those that run goroutines.
    int threads = 0;

    /// One for each processor.
    std::vector<std::size_t> queue_lengths;
    std::size_t global_queue_length = 0;

    std::size_t stack_reserved_bytes = 0;
    /// Estimated from a sample once there are more than about 16,000 stacks.
    std::size_t stack_resident_bytes = 0;

    // The rest only grow, for as long as the process lives.

    std::uint64_t goroutines_started = 0;
    /// Times that a processor took goroutines from another.
    std::uint64_t steals = 0;
    /// Times that a goroutine was stopped for computing too long.
    std::uint64_t preemptions = 0;
    /// Times that a processor was taken from a thread that had blocked.
    std::uint64_t handovers = 0;

    /// From being started, woken or preempted to running. A busy processor times a random sample,
    /// in which each goroutine counts for all that it stands for.
    delay_histogram scheduling_delay;
    /// Each time that a processor's queue stood still for a millisecond or more. None is left out.
    delay_histogram queue_stalls;

    [[nodiscard]] std::size_t goroutines() const noexcept;
    /// Throws std::invalid_argument if there is no such state.
    [[nodiscard]] std::size_t goroutines(std::string_view state) const;
};

/// Stops nothing, so each figure is from a moment of its own. It does not start the runtime. In a
/// simulation it describes that simulation, and times no delays.
[[nodiscard]] metrics_snapshot read_metrics();

} // namespace gort
