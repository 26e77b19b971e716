// The profile of processor time. Each thread traces its own stack, in the handler of the preemption
// signal: so a sample is never cut short by a suspension, and no other signal is taken from the
// program.
#include "base/event.hpp"
#include "base/thread_probe.hpp"
#include "base/threads.hpp"
#include "debug/inspect.hpp"
#include "profile/source.hpp"
#include "profile/thread_timers.hpp"
#include "sched/debug_seam.hpp"
#include "sched/worker.hpp"

#include <algorithm>
#include <system_error>

namespace gort::detail {
namespace {

/// New threads are looked for this often, unless that would take over a hundredth of a core.
constexpr nanos refresh_interval = 20 * millisecond;

constinit tally_gate processor_gate;

class processor_source final : public profile_source {
public:
    explicit processor_source(nanos period)
        : profile_source(profile_kind::processor_time), period_(period),
          timers_(std::make_unique<thread_timers>(period)) {
        call_trace first;
        trace_caller(first); // the unwinder's first use is not safe in a signal handler
        install_preemption_handler();
        processor_gate.open(tally_);
        try {
            start_timers();
        } catch (...) {
            stop_timers();
            throw;
        }
    }

    ~processor_source() override { stop(); }

    profile finish() override {
        stop();
        nanos unsampled = read_clock(CLOCK_PROCESS_CPUTIME_ID) - used_before_;
        profile found = empty_profile();
        found.period = std::chrono::nanoseconds(period_);
        inspect([&](scheduler*, const call_trace&) {
            profile_builder builder(found);
            tally_.for_each([&](const call_trace& trace, goroutine_state, tally_sum sum) {
                builder.add(trace, {}, {sum.count, sum.count * period_});
                unsampled -= sum.count * period_;
            });
            const std::int64_t periods = unsampled / period_;
            builder.add_remainder("[not sampled]", {periods, periods * period_});
        });
        return found;
    }

private:
    void start_timers() {
        // The /proc of another PID namespace lists the threads under numbers that are of no use.
        if (thread_state_letter(gettid()) == '\0' || !timers_->refresh()) {
            throw std::system_error(std::make_error_code(std::errc::io_error),
                                    "gort: cannot read /proc/self/task, which a profile needs");
        }
        const auto body = [](void* self) -> void* {
            static_cast<processor_source*>(self)->follow_threads();
            return nullptr;
        };
        if (const int error = start_thread(follower_, "gort-profiler", nullptr, body, this)) {
            throw_no_thread(error);
        }
    }

    void stop_timers() noexcept {
        timers_.reset();
        processor_gate.close();
        remove_preemption_handler();
    }

    void stop() noexcept {
        if (!timers_) return;
        if (getpid() == process_) {
            stop_.signal();
            pthread_join(follower_, nullptr);
        } else { // the child of a fork has neither the thread nor the timers
            std::construct_at(&processor_gate);
            static_cast<void>(
                timers_.release()); // NOLINT(*-unused-return-value): perhaps half changed
        }
        stop_timers();
    }

    void follow_threads() noexcept {
        const bystander_thread mark;
        for (nanos pause = refresh_interval; !stop_.wait_until(real_now() + pause);) {
            const nanos before = read_clock(CLOCK_THREAD_CPUTIME_ID);
            timers_->refresh(); // if it fails, new threads go unsampled until the next time
            pause =
                std::max(refresh_interval, 100 * (read_clock(CLOCK_THREAD_CPUTIME_ID) - before));
        }
    }

    const nanos period_;
    const pid_t process_ = getpid();
    const nanos used_before_ = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    std::unique_ptr<thread_timers> timers_; // the follower's, while it runs
    pthread_t follower_{};
    event stop_;
};

} // namespace

void take_processor_sample(int periods, const void* signal_context) noexcept {
    const tally_gate::visit open(processor_gate);
    if (open.tally == nullptr) return;
    const sanitizers::unchecked_scope unchecked;
    const int saved_errno = errno;
    const worker* const self = this_worker();
    call_trace trace;
    sample_interrupted(trace, signal_context, self == nullptr || !self->is_inside());
    open.tally->add(trace, goroutine_state::runnable, {.count = periods});
    errno = saved_errno;
}

std::unique_ptr<profile_source> sample_processor_time(nanos period) {
    return std::make_unique<processor_source>(period);
}

} // namespace gort::detail
