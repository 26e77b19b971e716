#pragma once

#include <csignal>

namespace gort::detail {

/// A handler of gort's that stands in front of the one that the program had.
class signal_chain {
public:
    using handler = void (*)(int, siginfo_t*, void*);

    /// The handler runs on the signal stack, and interrupted system calls restart.
    void install(int signal, handler ours) noexcept;
    /// Puts the earlier handler back, unless the program has since installed another.
    void remove(int signal, handler ours) noexcept;

    /// Calls the earlier handler. False if the signal was ignored or had its default action.
    bool pass_on(int signal, siginfo_t* info, void* context) noexcept;

private:
    struct sigaction previous_{};
    bool installed_ = false;
};

} // namespace gort::detail
