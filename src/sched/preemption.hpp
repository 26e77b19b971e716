// Stopping a goroutine that computes without calling gort.
//
// It may be inside malloc, so it cannot leave its thread. A signal's handler enters gort in its
// stead, and waits there for a processor. The signal comes from a timer on the thread's own
// processor time, which the kernel serves only on the way back to user code; so, unlike one sent by
// tgkill, it never makes a system call fail with EINTR.
#pragma once

#include "base/nanos.hpp"
#include "base/published.hpp"

#include <csignal>

namespace gort::detail {

inline constexpr int preemption_signal = SIGURG;

/// How long a goroutine computes while others wait.
inline constexpr nanos time_slice = 10 * millisecond;
/// How long one computes without a processor before it has to find one.
inline constexpr nanos unaccounted_time = millisecond;

/// These two come in pairs, which may overlap: the runtime's, and a profiler's.
void install_preemption_handler() noexcept;
void remove_preemption_handler() noexcept;

/// Sends the signal at once, only to have a worker answer a request for its stack.
void interrupt_for_stack(int thread) noexcept;

/// A timer that has the thread call take_processor_sample(). Returns it, or the negated error.
long create_sampling_timer(clockid_t clock, int thread) noexcept;

/// If the kernel refuses the timer, the monitor takes processors without the thread's help.
class preemption_timer {
public:
    /// On the timer's own thread.
    void create() noexcept;
    void destroy() noexcept;

    /// For anyone. It fires at the first kernel tick after the thread has computed for so long.
    void fire_after(nanos computing) const noexcept;

private:
    published<int> id_{-1};
};

} // namespace gort::detail
