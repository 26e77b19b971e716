// Finds that nothing in the process can ever run again.
//
// A false report would kill a healthy program, so the verdict rests on the kernel and not on a
// moving scheduler's counts. Two surveys show that every other thread slept from the first to the
// second. What is read in between is thus one still picture, and it must show that each thread is
// gort's own or waits in gort, and that no wait can end by itself or from outside.
#include "base/report.hpp"
#include "base/threads.hpp"
#include "debug/process_threads.hpp"
#include "sched/debug_seam.hpp"
#include "sched/runtime.hpp"
#include "sched/scheduler.hpp"
#include "sched/thread_waits.hpp"
#include "signal/relay.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

namespace gort::detail {
namespace {

/// Longer than any nap that gort's threads take while they wait for each other.
constexpr nanos still_time = 2 * millisecond;

bool is_at_rest(const scheduler* owner) noexcept {
    return owner == nullptr || (owner->all_idle() && owner->earliest_timer() == never);
}

std::uint64_t picks_of(const scheduler* owner) noexcept {
    std::uint64_t picks = 0;
    if (owner == nullptr) return picks;
    for (const processor* one : owner->processors()) picks += one->picks;
    return picks;
}

bool all_goroutines_are_stuck(scheduler* owner) noexcept {
    return owner == nullptr || owner->records.for_each_batch([](std::span<goroutine> batch) {
        return std::ranges::all_of(batch, [](const goroutine& one) {
            const goroutine_state state = one.state;
            return state == goroutine_state::free || needs_a_waker(state);
        });
    });
}

/// Those that gort can account for. Any other might yet wake someone.
std::size_t count_helpless_threads() noexcept {
    std::size_t count = service_thread::count();
    for_each_thread_wait([&count](const thread_wait& one) {
        if (one.is_helpless()) ++count;
    });
    // ThreadSanitizer starts a thread of its own along with the first that the program makes.
    return count + (sanitizers::detects_races() ? 1 : 0);
}

/// A program with a handler of its own may be waiting for that to end it.
bool expects_a_signal() noexcept {
    // These come only from code that runs, or say nothing that a waiting program would act on.
    constexpr std::array irrelevant{SIGSEGV, SIGBUS,    SIGFPE,   SIGILL,           SIGABRT,
                                    SIGTRAP, SIGSYS,    SIGPIPE,  SIGXFSZ,          SIGXCPU,
                                    SIGPROF, SIGVTALRM, SIGWINCH, preemption_signal};
    if (signals_may_wake()) return true;
    const int saved_errno = errno;
    bool handled = false;
    for (int signal = 1; signal < NSIG && !handled; ++signal) {
        struct sigaction present{};
        handled = std::ranges::count(irrelevant, signal) == 0 &&
                  sigaction(signal, nullptr, &present) == 0 && present.sa_handler != SIG_DFL &&
                  present.sa_handler != SIG_IGN && !is_relayed(present);
    }
    errno = saved_errno;
    return handled;
}

} // namespace

void deadlock_check::run() noexcept {
    scheduler* const owner = real_scheduler_if_made();
    const std::uint64_t picks = picks_of(owner);
    // Looking through a million goroutines is not for every pause of a program that is alive.
    const bool has_moved = std::exchange(picks_before_, picks) != picks;
    if (has_moved || picks == ruled_out_at_ || !is_at_rest(owner)) return;

    const auto first = survey_sleeping_threads(count_helpless_threads());
    if (!first || expects_a_signal()) return;
    if (!all_goroutines_are_stuck(owner)) {
        // One that blocks in the kernel takes a processor when it comes back, which is a pick.
        if (survey_sleeping_threads(first->count) == first) ruled_out_at_ = picks;
        return;
    }
    nap(still_time);
    if (real_scheduler_if_made() != owner || !is_at_rest(owner)) return;
    if (survey_sleeping_threads(count_helpless_threads()) != first) return;

    report("fatal: deadlock: every goroutine and thread is waiting, and nothing can wake one");
    dump_before_abort(crash_origin::call);
    std::abort();
}

} // namespace gort::detail
