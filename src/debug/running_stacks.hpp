// The stacks of goroutines that are on a thread. Each thread traces its own, in a signal handler.
//
// A thread that computes gets the signal from its processor-time timer, which interrupts no system
// call. One that is blocked gets it only if it stays in a call that restarts unnoticed; of any
// other, only the innermost frame is known. Before an abort, every thread is simply sent the
// signal.
#pragma once

#include "debug/scratch.hpp"
#include "debug/snapshot.hpp"

#include <optional>
#include <span>

namespace gort::detail {

struct stack_request;

class running_stacks {
public:
    /// Takes at most a tenth of a second. The caller keeps the goroutines' records mapped.
    running_stacks(scheduler& owner, bool may_interrupt) noexcept;

    /// Sets what a goroutine that is not parked is doing, and its trace.
    void describe(const goroutine& one, situation& seen) const noexcept;

private:
    void post_requests(worker* newest) noexcept;

    std::optional<scratch_pages> pages_;
    std::span<stack_request> requests_;
};

} // namespace gort::detail
