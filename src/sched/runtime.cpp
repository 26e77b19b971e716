// The real scheduler's life in the process: first use, shutdown, fork, exit and unloading.
#include "sched/runtime.hpp"

#include "base/report.hpp"
#include "sched/census.hpp"
#include "sched/crash_reports.hpp"
#include "sched/debug_seam.hpp"
#include "sched/scheduler.hpp"

#include <gort/procs.hpp>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

namespace gort::detail {
namespace {

// Constant-initialised and not destroyed while it runs, so that gort works in static constructors
// and destructors, and goroutines can go on running during exit.
alignas(scheduler) constinit std::array<std::byte, sizeof(scheduler)> storage{};
constinit std::atomic<scheduler*> made{nullptr}; // tools/gdb finds it by name
constinit std::atomic<scheduler*> running{nullptr};
constinit std::atomic<bool> has_threads{false};
constinit std::atomic<bool> forked{false};
constinit short_lock starting; // and stopping; goroutines never take it

constinit std::atomic<bool> signals_watched{false};
constinit thread_local bool is_own_thread = false;

enum class stopping : std::uint8_t { no, yes, for_a_moment };
constinit std::atomic<stopping> stop_state{stopping::no}; // leaves `no` under `starting`

void note_fork_in_child() {
    if (!has_threads) return;
    forked = true;
    running = nullptr;
    if (worker* self = this_worker()) self->alerts.fetch_or(attention::forked, relaxed);
}

// These two are under `starting`.

void stop_threads() noexcept {
    stop_summary();
    made.load()->stop();
    remove_preemption_handler();
    stop_reporting_crashes();
    has_threads = false;
}

void start_threads() {
    if (running.load(relaxed) != nullptr) return;
    if (made == nullptr) {
        const proc_setting first = initial_procs();
        auto* fresh = new (storage.data()) scheduler;
        fresh->set_procs(first);
        made = fresh;
        pthread_atfork(nullptr, nullptr, &note_fork_in_child);
    } else {
        made.load()->renew_procs();
    }
    trace::begin_if_wanted();
    has_threads = true;
    report_crashes();
    install_preemption_handler();
    try {
        start_summary(*made);
        made.load()->start();
    } catch (...) {
        stop_threads();
        throw;
    }
    running.store(made, std::memory_order_release);
}

/// Unless `patient`, a shutdown that is under way is only asked to start it again.
[[gnu::noinline]] scheduler& start_real_scheduler(bool patient) {
    refuse_if_forked();
    std::unique_lock hold(starting, std::defer_lock);
    for (backoff waiting; !hold.try_lock(); waiting.pause()) {
        stopping seen = stopping::yes;
        if (!patient && (stop_state.compare_exchange_strong(seen, stopping::for_a_moment) ||
                         seen == stopping::for_a_moment)) {
            return *made;
        }
    }
    start_threads();
    return *made;
}

/// One that has just signalled its result needs a moment to end.
void let_goroutines_end() {
    const nanos limit = real_now() + second;
    for (nanos pause = 20 * microsecond; real_now() < limit; pause += pause / 4) {
        // A goroutine can be missed while it hands over to another, so the processors count too.
        const goroutine_census census = take_census();
        if (census.live == 0 || (census.live == census.waiting && made.load()->all_idle())) return;
        std::this_thread::sleep_for(std::chrono::nanoseconds(pause));
    }
}

/// Empty if nothing stands in the way of a shutdown.
std::string describe_remaining(scheduler& subject) {
    std::size_t count = 0;
    std::string example;
    example.reserve(sizeof(goroutine_label));
    subject.records.for_each_live([&](const goroutine& one) {
        // One that runs may be destroying its name.
        const bool parked = is_waiting(one.state);
        if (count++ == 0) example = goroutine_label(one, parked).c_str();
    });
    if (count != 0) {
        return std::to_string(count) +
               (count == 1 ? " goroutine remains: " : " goroutines remain, among them ") + example;
    }
    if (signals_watched) return "signals are watched";
    return subject.earliest_timer() != never ? "a timer or a context's deadline is pending" : "";
}

/// Runs at dlclose, and after the static destructors at exit.
[[gnu::destructor(101)]] void destroy_if_stopped() {
    if (has_threads || !starting.try_lock()) return;
    if (!has_threads && made != nullptr) std::destroy_at(made.exchange(nullptr));
    starting.unlock();
}

} // namespace

void refuse_if_forked() noexcept {
    if (!forked.load(relaxed)) return;
    fatal("gort was used in the child of a fork, where its threads and goroutines do not exist. "
          "Fork before gort's first use or after gort::shutdown(), or call exec");
}

scheduler* real_scheduler_if_made() noexcept {
    return made;
}

scheduler& real_scheduler() {
    // Acquire pairs with the release in start_threads().
    scheduler* started = running.load(std::memory_order_acquire);
    return started != nullptr ? *started : start_real_scheduler(!is_own_thread);
}

void revive_real_scheduler() noexcept {
    full_fence(); // pairs with the one in shutdown(): one side sees the other's write
    if (running.load(relaxed) == nullptr) start_real_scheduler(false);
}

void mark_own_thread() noexcept {
    is_own_thread = true;
}

bool signals_are_watched() noexcept {
    return signals_watched;
}

void set_signals_watched(bool watched) noexcept {
    signals_watched = watched;
}

} // namespace gort::detail

void gort::shutdown() {
    using namespace detail;
    refuse_if_forked();
    if (this_worker() != nullptr) {
        throw std::logic_error("gort: cannot shut down from a goroutine, which would remain");
    }
    if (running == nullptr) return;
    let_goroutines_end();

    const std::lock_guard hold(starting);
    scheduler* const subject = running.exchange(nullptr);
    if (subject == nullptr) return;
    full_fence(); // pairs with the one in revive_real_scheduler(): later work starts it again
    if (const std::string remaining = describe_remaining(*subject); !remaining.empty()) {
        running = subject;
        throw std::logic_error("gort: cannot shut down while " + remaining);
    }
    stop_state = stopping::yes;
    stop_threads();
    if (stop_state.exchange(stopping::no) == stopping::for_a_moment) start_threads();
}
