#include "sched/wait.hpp"

#include "sched/runtime.hpp"
#include "sched/thread_waits.hpp"

#include <algorithm>

namespace gort::detail {
namespace {

class wait_deadline final : public timer_entry {
public:
    explicit wait_deadline(waiter& waiting) noexcept : waiting_(waiting) {}

private:
    bool claim() noexcept override {
        waiting_.prepare_wake();
        return waiting_.claim();
    }
    void fire(runtime_call& call) noexcept override { waiting_.wake(call, {wake_reason::timer}); }

    waiter& waiting_;
};

/// A thread spins for about what a sleep and a wake-up would cost, but only while that pays.
class spin_budget {
public:
    void spin(const event& alarm, nanos deadline) noexcept {
        constexpr nanos longest_spin = 20 * microsecond;
        constexpr unsigned most_skips = 64;
        if (skips_left_ != 0) {
            --skips_left_;
        } else if (alarm.spin_until(std::min(deadline, real_now() + longest_spin))) {
            skips_ = 0;
        } else {
            skips_left_ = skips_;
            skips_ = std::min((2 * skips_) + 1, most_skips);
        }
    }

private:
    unsigned skips_ = 0;
    unsigned skips_left_ = 0;
};

} // namespace

void waiter::wait_until(runtime_call& call, nanos deadline) noexcept {
    if (parked_ == nullptr) {
        block_thread(call, deadline);
        return;
    }
    wait_deadline limit(*this);
    if (deadline != never) {
        processor* held = call.held();
        if (held != nullptr && !held->has_work()) {
            held->timers.add(limit, deadline); // this worker is about to go idle, and will watch it
        } else {
            parked_->owner->arm(call, limit, deadline);
        }
    }
    park(call, *parked_);
    if (winner != nullptr) limit.cancel();
}

[[gnu::noinline]] void waiter::block_thread(runtime_call& call, nanos deadline) noexcept {
    constinit static thread_local spin_budget budget; // no switch happens in this function
    refuse_if_forked();
    call.leave();
    budget.spin(alarm_, deadline);
    if (!alarm_.try_wait() && !await_alarm(deadline) && !claim()) alarm_.wait();
    call.enter(mobility::stays);
}

bool waiter::await_alarm(nanos deadline) noexcept {
    if (this_worker() != nullptr) return alarm_.wait_until(deadline);
    note_.since = real_now();
    const nanos unlisted_until = std::min(deadline, note_.since + unlisted_wait);
    if (alarm_.wait_until(unlisted_until)) return true;
    if (unlisted_until == deadline) return false;
    thread_wait own{thread_reason_, thread_site_, note_, deadline, &alarm_};
    return wait_listed(alarm_, own);
}

void wait_for_ever(goroutine_state reason, std::source_location site) noexcept {
    runtime_call call(mobility::may_move);
    waiter(call, wakers::one, reason, site).wait(call);
    __builtin_unreachable();
}

} // namespace gort::detail
