// What the scheduler asks of src/debug.
#pragma once

#include "base/nanos.hpp"

#include <cstdint>

namespace gort::detail {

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

} // namespace gort::detail
