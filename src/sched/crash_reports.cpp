#include "sched/crash_reports.hpp"

#include "base/caught.hpp"
#include "base/report.hpp"
#include "base/signal_chain.hpp"
#include "sched/debug_seam.hpp"
#include "sched/scheduler.hpp"
#include "stack/call_trace.hpp"

#include <csignal>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <utility>

namespace gort::detail {
namespace {

constinit short_lock installing;
constinit signal_chain faults;
constinit std::terminate_handler earlier_terminate = nullptr;

const goroutine* running_goroutine() noexcept {
    const worker* self = this_worker();
    return self != nullptr ? self->current : nullptr;
}

/// A run that ends the process cannot make its own report.
void report_seed() noexcept {
    const goroutine* running = running_goroutine();
    if (const driver* simulation = running != nullptr ? running->owner->driven_by() : nullptr) {
        report("this happened in a simulation; to replay it, set GORT_SEED=%llu",
               static_cast<unsigned long long>(simulation->seed()));
    }
}

bool is_overflow(const stack& own, const siginfo_t& info, const void* context) noexcept {
    const auto guard = reinterpret_cast<std::uintptr_t>(own.guard_start());
    // The kernel gives no address when it cannot fit another signal's frame on the stack.
    constexpr std::size_t largest_signal_frame = std::size_t{12} << 10;
    if (info.si_code == SI_KERNEL) {
        return interrupted_stack_pointer(context) - guard < guard_size + largest_signal_frame;
    }
    return info.si_code > 0 && reinterpret_cast<std::uintptr_t>(info.si_addr) - guard < guard_size;
}

void on_fault(int signal, siginfo_t* info, void* context) {
    report_seed();
    const goroutine* culprit = running_goroutine();
    if (culprit != nullptr && is_overflow(*culprit->own_stack, *info, context)) {
        report("fatal: stack overflow in %s. Its stack is %u KiB; for a larger one, start it with "
               "gort::go({.stack_size = BYTES}, ...)",
               goroutine_label(*culprit).c_str(), culprit->own_stack->size >> 10);
        dump_before_abort(crash_origin::fault);
        std::abort();
    }
    if (faults.pass_on(signal, info, context)) return;
    // A real fault recurs on return, with its own address; one that was sent must be sent again.
    static_cast<void>(std::signal(signal, SIG_DFL));
    if (info->si_code <= 0 || info->si_code == SI_KERNEL) static_cast<void>(std::raise(signal));
}

[[noreturn]] void on_terminate() {
    if (const goroutine* culprit = running_goroutine()) {
        report_seed();
        if (std::current_exception()) {
            const caught_exception thrown;
            report("fatal: uncaught exception in %s", goroutine_label(*culprit).c_str());
            report("%s%s%s", thrown.type(), thrown.separator(), thrown.message());
        } else {
            report("fatal: std::terminate was called in %s", goroutine_label(*culprit).c_str());
        }
        dump_before_abort(crash_origin::call);
        if (earlier_terminate == &__gnu_cxx::__verbose_terminate_handler) std::abort();
        carry_on_after_dump();
    }
    earlier_terminate();
    std::abort();
}

} // namespace

void report_crashes() noexcept {
    const std::lock_guard hold(installing);
    set_fatal_epilogue([]() noexcept {
        report_seed();
        dump_before_abort(crash_origin::call);
    });
    faults.install(SIGSEGV, &on_fault);
    if (earlier_terminate == nullptr) earlier_terminate = std::set_terminate(&on_terminate);
}

void stop_reporting_crashes() noexcept {
    const std::lock_guard hold(installing);
    faults.remove(SIGSEGV, &on_fault);
    if (std::get_terminate() == &on_terminate) {
        std::set_terminate(std::exchange(earlier_terminate, nullptr));
    }
}

} // namespace gort::detail
