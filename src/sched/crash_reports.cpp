#include "sched/crash_reports.hpp"

#include "base/pages.hpp"
#include "base/report.hpp"
#include "base/signal_chain.hpp"
#include "sched/worker.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <cstdlib>
#include <exception>
#include <mutex>
#include <utility>

namespace gort::detail {
namespace {

constexpr std::size_t signal_stack_size = std::size_t{128} << 10;

constinit short_lock installing;
constinit signal_chain faults;
constinit std::terminate_handler earlier_terminate = nullptr;

const goroutine* running_goroutine() noexcept {
    const worker* self = this_worker();
    return self != nullptr ? self->current : nullptr;
}

std::uintptr_t stack_pointer(const void* context) noexcept {
    const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
    return static_cast<std::uintptr_t>(machine.gregs[REG_RSP]);
#else
    return machine.sp;
#endif
}

bool is_overflow(const stack& own, const siginfo_t& info, const void* context) noexcept {
    const auto guard = reinterpret_cast<std::uintptr_t>(own.guard_start());
    // The kernel gives no address when it cannot fit another signal's frame on the stack.
    constexpr std::size_t largest_signal_frame = std::size_t{12} << 10;
    if (info.si_code == SI_KERNEL) {
        return stack_pointer(context) - guard < guard_size + largest_signal_frame;
    }
    return info.si_code > 0 && reinterpret_cast<std::uintptr_t>(info.si_addr) - guard < guard_size;
}

void on_fault(int signal, siginfo_t* info, void* context) {
    const goroutine* culprit = running_goroutine();
    if (culprit != nullptr && is_overflow(*culprit->own_stack, *info, context)) {
        fatal("stack overflow in %s. Its stack is %u KiB; for a larger one, start it with "
              "gort::go({.stack_size = BYTES}, ...)",
              goroutine_label(*culprit).c_str(), culprit->own_stack->size >> 10);
    }
    if (faults.pass_on(signal, info, context)) return;
    // A real fault recurs on return, with its own address; one that was sent must be sent again.
    static_cast<void>(std::signal(signal, SIG_DFL));
    if (info->si_code <= 0 || info->si_code == SI_KERNEL) static_cast<void>(std::raise(signal));
}

[[noreturn]] void on_terminate() {
    if (const goroutine* culprit = running_goroutine()) {
        const bool threw = std::current_exception() != nullptr;
        report("fatal: %s in %s", threw ? "uncaught exception" : "std::terminate was called",
               goroutine_label(*culprit).c_str());
    }
    earlier_terminate(); // by default, prints the exception's type and message
    std::abort();
}

} // namespace

void report_crashes() noexcept {
    const std::lock_guard hold(installing);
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

signal_stack::signal_stack() noexcept {
    own_.ss_size = signal_stack_size;
    own_.ss_sp = map_pages(signal_stack_size, "a signal stack", MAP_STACK | MAP_NORESERVE);
    mprotect(own_.ss_sp, page_size(), PROT_NONE);
    sigaltstack(&own_, &previous_);
}

signal_stack::~signal_stack() {
    sigaltstack(&previous_, nullptr);
    unmap_pages(own_.ss_sp, signal_stack_size);
}

} // namespace gort::detail
