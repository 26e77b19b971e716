#include "sched/preemption.hpp"

#include "base/report.hpp"
#include "base/signal_chain.hpp"
#include "base/system.hpp"
#include "sched/debug_seam.hpp"
#include "sched/runtime_call.hpp"
#include "stack/call_trace.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>

#include <mutex>

namespace gort::detail {
namespace {

constinit signal_chain chain; // its address marks our signals
constinit std::mutex changing_handler;
constinit int handler_users = 0; // its address marks a profiler's

long create_timer(clockid_t clock, int thread, void* mark) noexcept {
    sigevent delivery{};
    delivery.sigev_notify = SIGEV_THREAD_ID;
    delivery.sigev_signo = preemption_signal;
    delivery.sigev_value.sival_ptr = mark;
    delivery._sigev_un._tid = thread;
    int made = -1;
    const long outcome = system_call(SYS_timer_create, clock, &delivery, &made);
    return outcome == 0 ? made : outcome;
}

void on_signal(int signal, siginfo_t* info, void* context) {
    // Each timer's signal is queued on its own, so neither kind can swallow the other.
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &handler_users) {
        take_processor_sample(1 + info->si_overrun, context);
        return;
    }
    if ((info->si_code != SI_TIMER && info->si_code != SI_QUEUE) ||
        info->si_value.sival_ptr != &chain) {
        chain.pass_on(signal, info, context);
        return;
    }
    worker* self = this_worker();
    if (self == nullptr) return;
    if (self->stack_wanted.load(relaxed) != nullptr) answer_stack_request(*self, context);
    if (info->si_code == SI_QUEUE) return;
    if ((self->alerts.load(relaxed) & (attention::lost | attention::preempted)) == 0) return;
    self->alerts.fetch_or(attention::preempted, relaxed);
    if (self->is_inside() || self->current->preemption_holds != 0 || may_hold_unwinder_lock()) {
        self->timer.fire_after(unaccounted_time); // in case it makes no further call
        return;
    }
    const runtime_call suspends(mobility::stays);
}

} // namespace

void install_preemption_handler() noexcept {
    const std::lock_guard hold(changing_handler);
    if (handler_users++ == 0) chain.install(preemption_signal, &on_signal);
}

void remove_preemption_handler() noexcept {
    const std::lock_guard hold(changing_handler);
    if (--handler_users == 0) chain.remove(preemption_signal, &on_signal);
}

void interrupt_for_stack(int thread) noexcept {
    siginfo_t info{};
    info.si_signo = preemption_signal;
    info.si_code = SI_QUEUE;
    info.si_value.sival_ptr = &chain;
    system_call(SYS_rt_tgsigqueueinfo, getpid(), thread, preemption_signal, &info);
}

long create_sampling_timer(clockid_t clock, int thread) noexcept {
    return create_timer(clock, thread, &handler_users);
}

void preemption_timer::create() noexcept {
    const long made = create_timer(CLOCK_THREAD_CPUTIME_ID, gettid(), &chain);
    constinit static std::atomic<bool> reported{false};
    if (made >= 0) {
        id_ = static_cast<int>(made);
    } else if (!reported.exchange(true, relaxed)) {
        report("cannot make a timer (%s; RLIMIT_SIGPENDING, ulimit -i, is %s), so goroutines that "
               "only compute may use more cores than gort::procs()",
               error_text(static_cast<int>(-made)), limit_text(RLIMIT_SIGPENDING).c_str());
    }
}

// The kernel numbers timers in sequence, so a late fire_after() cannot reach another one.
void preemption_timer::destroy() noexcept {
    system_call(SYS_timer_delete, int{id_});
    id_ = -1;
}

// Relative: a time that has passed already would be signalled at once, even into a system call.
void preemption_timer::fire_after(nanos computing) const noexcept {
    const itimerspec setting{.it_interval = {}, .it_value = to_timespec(computing)};
    system_call(SYS_timer_settime, int{id_}, 0, &setting, nullptr);
}

} // namespace gort::detail
