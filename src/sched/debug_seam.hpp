// What the scheduler asks of src/debug, src/metrics and src/profile.
#pragma once

#include "base/nanos.hpp"

#include <cstdint>

namespace gort::detail {

class runtime_call;
class scheduler;
struct goroutine;
struct worker;

/// A deadlock always includes the main thread, so that one looks for it, while it waits in gort.
class deadlock_check {
public:
    static constexpr nanos interval = 200 * millisecond;

    /// Reports and aborts if there is one. The caller is listed among the thread waits.
    void run() noexcept;

private:
    static constexpr std::uint64_t unknown = ~std::uint64_t{0};

    // The scheduler's count of picks at the last run, and when a goroutine last ruled it out.
    std::uint64_t picks_before_ = unknown;
    std::uint64_t ruled_out_at_ = unknown;
};

/// Whether the caller is the handler of a signal that the culprit's own code raised.
enum class crash_origin : std::uint8_t { call, fault };

/// Stops parked goroutines from resuming and the process from exiting, and dumps to standard error.
/// If another thread is already doing so, it waits for the end instead.
void dump_before_abort(crash_origin origin) noexcept;
/// Undoes the stop, for the sake of a handler that the program has installed.
void carry_on_after_dump() noexcept;

/// In the handler of the preemption signal, if the worker's `stack_wanted` is set.
void answer_stack_request(worker& self, const void* signal_context) noexcept;

/// In the handler of the same signal, when it comes from a sampling timer.
void take_processor_sample(int periods, const void* signal_context) noexcept;
/// With observers::wait_profile, as `parked` is woken.
void note_ended_wait(goroutine& parked) noexcept;
/// With observers::wait_profile, as the current goroutine comes back from a wait. It may leave the
/// call for a moment, and so lose its processor.
void profile_ended_wait(runtime_call& call) noexcept;

/// Acts on GORT_SCHED_SUMMARY, until stop_summary(). Throws std::invalid_argument if it is
/// malformed, and std::system_error if there can be no thread.
void start_summary(const scheduler& subject);
void stop_summary() noexcept;

} // namespace gort::detail
