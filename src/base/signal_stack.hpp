#pragma once

#include <csignal>

namespace gort::detail {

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
