// Seeing what every goroutine is doing.
//
//     gort::dump_goroutines(std::cerr);
//     const gort::dump_on_signal on_quit; // Ctrl-\ now prints the same, and the program goes on
//
// A deadlock, an uncaught exception and every other fatal error print a dump unasked.
#pragma once

#include <csignal>
#include <iosfwd>
#include <memory>

namespace gort {

namespace detail {
class signal_listener;
}

/// Writes each goroutine's id, name, state, wait, origin and stack, and the same for threads that
/// have waited in gort for a tenth of a second. Those with identical stacks make one entry.
///
/// The program goes on running meanwhile, so each goroutine is seen at a moment of its own. In a
/// simulation it lists that simulation's goroutines. Not for a signal handler.
void dump_goroutines(std::ostream& out);

/// While this lives, the signal writes a dump to standard error in place of its usual effect.
/// Unlike a signal_watch, it does not hold off the deadlock report.
class [[nodiscard]] dump_on_signal {
public:
    /// Throws as signal_watch does.
    explicit dump_on_signal(int signal = SIGQUIT);
    dump_on_signal(dump_on_signal&& other) noexcept;
    dump_on_signal& operator=(dump_on_signal&& other) noexcept;
    ~dump_on_signal();

private:
    std::unique_ptr<detail::signal_listener> listener_;
};

} // namespace gort
