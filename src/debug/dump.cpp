// Dumps: on request, on a signal, and before an abort.
#include <gort/debug.hpp>

#include "base/report.hpp"
#include "debug/dump_text.hpp"
#include "debug/inspect.hpp"
#include "sched/debug_seam.hpp"
#include "sched/runtime.hpp"
#include "sched/scheduler.hpp"
#include "signal/relay.hpp"
#include "stack/inspection.hpp"

#include <sys/syscall.h>

#include <cstdlib>
#include <exception>
#include <mutex>
#include <new>
#include <ostream>
#include <string>

namespace gort {
namespace detail {
namespace {

/// A crash may have left a lock held that the dump needs. The process ends after this in any case.
constexpr nanos longest_fatal_dump = 15 * second;

constinit std::atomic<int> dumping_thread{0};
constinit std::atomic<int> crashing_thread{0};
constinit int watchdog = -1; // the crashing thread's

/// Makes the caller the one inspector. A goroutine is not suspended meanwhile, since others may be
/// waiting for it, but it may lose its processor.
class inspector {
public:
    inspector() noexcept
        : self_(this_worker()), running_(self_ != nullptr ? self_->current : nullptr) {
        if (running_ != nullptr) ++running_->preemption_holds;
        light_fence(); // the preemption signal's handler reads that
        inspection::turn().lock();
        dumping_thread.store(gettid(), relaxed);
    }
    inspector(const inspector&) = delete;
    inspector& operator=(const inspector&) = delete;
    ~inspector() {
        dumping_thread.store(0, relaxed);
        inspection::turn().unlock();
        if (running_ != nullptr) --running_->preemption_holds;
        errno = saved_errno_;
    }

    [[nodiscard]] scheduler* subject() const noexcept {
        return self_ != nullptr ? &self_->owner : real_scheduler_if_made();
    }

    /// False if there is no memory for it.
    [[nodiscard]] bool dump(const call_trace& own_trace, const text_output::sink& destination,
                            naming style, bool is_fatal) const noexcept {
        const auto body = [&] {
            const snapshot seen(subject(), own_trace, is_fatal);
            text_output out(destination);
            print_snapshot(out, seen, style);
        };
        return run_on_scratch_stack(std::cref(body));
    }

private:
    sanitizers::unchecked_scope unchecked_;
    const int saved_errno_ = errno;
    worker* self_;
    goroutine* running_;
};

bool dump_live(const text_output::sink& destination) noexcept {
    const inspector sole;
    call_trace own_trace;
    trace_caller(own_trace);
    return sole.dump(own_trace, destination, naming::demangled, false);
}

class dump_listener final : public signal_listener {
public:
    dump_listener() noexcept : signal_listener(purpose::observes) {}
    ~dump_listener() override { stop(); }

private:
    void deliver(int /*signal*/) noexcept override {
        if (!dump_live(&write_to_standard_error)) report("there is no memory for a dump");
    }
};

/// Keeps a program from ending with success while another thread reports a fatal error.
void await_other_crash() noexcept {
    for (int other = 0; (other = crashing_thread.load(relaxed)) != 0 && other != gettid();) {
        nap(10 * millisecond);
    }
}

void start_watchdog() noexcept {
    sigevent delivery{};
    delivery.sigev_notify = SIGEV_SIGNAL;
    delivery.sigev_signo = SIGABRT;
    if (system_call(SYS_timer_create, CLOCK_MONOTONIC, &delivery, &watchdog) != 0) return;
    const itimerspec setting{.it_interval = {}, .it_value = to_timespec(longest_fatal_dump)};
    system_call(SYS_timer_settime, watchdog, 0, &setting, nullptr);
}

/// Off the signal stack, another signal's frame would overwrite the fault handler's. And a closed
/// standard error must not end the process in another way than the abort.
class only_abort_signal {
public:
    only_abort_signal() noexcept {
        sigset_t others;
        sigfillset(&others);
        sigdelset(&others, SIGABRT);
        pthread_sigmask(SIG_SETMASK, &others, &earlier_);
    }
    only_abort_signal(const only_abort_signal&) = delete;
    only_abort_signal& operator=(const only_abort_signal&) = delete;
    ~only_abort_signal() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

private:
    sigset_t earlier_{};
};

} // namespace

void inspect(const std::function<void(scheduler*, const call_trace&)>& body) {
    std::exception_ptr failure;
    {
        const inspector sole;
        call_trace own_trace;
        trace_caller(own_trace);
        const auto errand = [&] {
            try {
                body(sole.subject(), own_trace);
            } catch (...) {
                failure = std::current_exception();
            }
        };
        if (!run_on_scratch_stack(std::cref(errand))) throw std::bad_alloc();
    }
    if (failure) std::rethrow_exception(failure);
}

void dump_before_abort(crash_origin origin) noexcept {
    const int self = gettid();
    for (int none = 0; !crashing_thread.compare_exchange_strong(none, self, relaxed); none = 0) {
        if (none == self) return;
        await_other_crash();
    }
    if (dumping_thread.load(relaxed) == self) return; // the dump itself has failed
    start_watchdog();
    const only_abort_signal quiet;
    trace::flush_before_abort();
    constinit static call_trace own_trace{}; // the stack may be nearly full
    naming style = naming::demangled;
    if (origin == crash_origin::fault) {
        trace_interrupted(own_trace);
        if (own_trace.size == 0 || may_be_inside_malloc(own_trace.addresses[0]))
            style = naming::raw;
    } else {
        trace_caller(own_trace);
    }
    if (style != naming::raw) {
        static_cast<void>(std::atexit(&await_other_crash));
        static_cast<void>(std::at_quick_exit(&await_other_crash));
    }

    const inspector sole;
    inspection::begin_on_everything();
    if (!sole.dump(own_trace, &write_to_standard_error, style, true)) {
        report("there is no memory for a dump");
    }
}

void carry_on_after_dump() noexcept {
    system_call(SYS_timer_delete, std::exchange(watchdog, -1));
    inspection::end();
}

} // namespace detail

void dump_goroutines(std::ostream& out) {
    // Writing to the stream may wait in gort, so that comes afterwards.
    std::string text;
    bool complete = true;
    const auto keep = [&](std::string_view piece) {
        try {
            text += piece;
        } catch (const std::bad_alloc&) {
            complete = false;
        }
    };
    if (!detail::dump_live(keep) || !complete) throw std::bad_alloc();
    out << text;
}

dump_on_signal::dump_on_signal(int signal) : listener_(std::make_unique<detail::dump_listener>()) {
    listener_->start({&signal, 1});
}

dump_on_signal::dump_on_signal(dump_on_signal&& other) noexcept = default;
dump_on_signal& dump_on_signal::operator=(dump_on_signal&& other) noexcept = default;
dump_on_signal::~dump_on_signal() = default;

} // namespace gort
