// Names the goroutine whose stack overflows or that an exception leaves, and adds a dump to every
// fatal report.
#pragma once

#include <csignal>

namespace gort::detail {

/// Puts handlers in front of the present ones for SIGSEGV and std::terminate, unless they are
/// there.
void report_crashes() noexcept;
/// Takes them away, unless the program has since put its own in front.
void stop_reporting_crashes() noexcept;

/// Gives the calling thread a stack on which to handle an overflow.
class signal_stack {
public:
    signal_stack() noexcept;
    signal_stack(const signal_stack&) = delete;
    signal_stack& operator=(const signal_stack&) = delete;
    ~signal_stack();

private:
    stack_t own_{};
    stack_t previous_{};
};

} // namespace gort::detail
