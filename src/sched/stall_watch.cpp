#include "sched/stall_watch.hpp"

#include "sched/handover.hpp"
#include "sched/scheduler.hpp"

#include <algorithm>

namespace gort::detail {
namespace {

constexpr nanos stall_time = 2 * millisecond;
/// A blocked thread loses even a processor that nothing waits for, so that the monitor can sleep.
constexpr nanos longest_block = 10 * millisecond;
/// Two kernel ticks at 100 Hz. Then the signal is masked, its handler has been replaced, or the
/// thread shares its core and no tick has found it running.
constexpr nanos signal_grace = 20 * millisecond;

} // namespace

pace stall_watch::review(processor& subject, nanos now, bool saturated, bool others_wait) noexcept {
    worker* const holder = subject.holder;
    const std::uint64_t picks = subject.picks;
    const bool same_holder = std::exchange(holder_, holder) == holder;
    const std::uint64_t advance = picks - std::exchange(picks_, picks);
    if (!same_holder) used_ = unread;
    if (!same_holder || advance != 0) {
        began_at_ = now;
        used_at_start_ = unread;
    }
    const bool surplus = subject.owner.is_surplus(subject);
    const bool long_stuck = now - began_at_ >= longest_block;
    if (holder == nullptr || (same_holder && advance >= brisk_picks) ||
        !(saturated || surplus || long_stuck)) {
        used_ = unread;
        return pace::moving;
    }

    const nanos used = holder->probe.processor_time();
    const bool wanted = surplus || (saturated && (others_wait || subject.has_work()));
    const bool blocked = (wanted || long_stuck) && is_blocked(used, now);
    if (used_at_start_ != unread && used_ != unread && used != used_ &&
        16 * (used - used_) < now - looked_at_) {
        // It had a core and gave it away, as a loop around sched_yield does. That is a turn too.
        used_at_start_ -= std::min(now - looked_at_, millisecond);
    }
    if (std::exchange(used_, used) != used) computed_at_ = now;
    looked_at_ = now;
    if (blocked) return relieve_blocked(subject, now);

    if (used_at_start_ == unread) used_at_start_ = used;
    const nanos computed = used - used_at_start_;
    const nanos overrun = computed - (surplus ? unaccounted_time : time_slice);
    if (wanted && overrun >= 0) {
        const bool asked = (holder->alerts.load(relaxed) & attention::preempted) != 0;
        if (!asked) {
            preempt();
            used_at_start_ += overrun; // the grace begins now
        } else if (overrun >= signal_grace && retake(subject, wake_reason::preempt, false)) {
            return pace::retaken;
        }
    }
    return computed >= stall_time || subject.resumed_at_pick == picks ? pace::stalled
                                                                      : pace::moving;
}

bool stall_watch::is_blocked(nanos used, nanos now) const noexcept {
    const bool used_little = used_ != unread && 2 * (used - used_) <= now - looked_at_;
    const bool announced = holder_->announced_block_at == picks_;
    if (!(used_little || announced) || holder_->is_inside()) return false;
    const thread_state state = holder_->probe.state();
    if (state != thread_state::unknown) return state == thread_state::asleep;
    // Without /proc, or without a free descriptor.
    return used == used_ && now - computed_at_ >= longest_block;
}

pace stall_watch::relieve_blocked(processor& subject, nanos now) noexcept {
    rota& suspended = subject.owner.suspended;
    const bool awaits_lock = holder_->probe.waits_for_lock();
    // The express processor runs the lock's holder, if that is parked.
    if (awaits_lock && suspended.empty() && !subject.owner.is_surplus(subject) &&
        !suspended.admits_more(subject, now)) {
        return pace::stalled;
    }
    return retake(subject, wake_reason::blocking_call, awaits_lock) ? pace::retaken : pace::moving;
}

bool stall_watch::retake(processor& subject, wake_reason reason, bool awaits_lock) noexcept {
    if (!holder_->try_take(awaits_lock ? attention::awaits_lock : 0,
                           [&] { return subject.holder == holder_; })) {
        return false;
    }
    if (reason == wake_reason::blocking_call) subject.handovers = subject.handovers + 1;
    if (awaits_lock) subject.owner.suspended.add_lock_waiter();
    if (observers::any()) trace::retaken(subject, *holder_, reason);
    subject.gate.open();
    subject.holder = nullptr;
    pass_on(subject);
    if (subject.has_work() || subject.owner.has_global_work()) subject.owner.chores.request_spare();
    std::exchange(holder_, nullptr)->timer.fire_after(unaccounted_time);
    return true;
}

void stall_watch::preempt() noexcept {
    holder_->preempted_at_pick = picks_;
    holder_->alerts.fetch_or(attention::preempted, relaxed);
    // Long enough not to pass while the timer is being set, which would signal at once.
    holder_->timer.fire_after(100 * microsecond);
}

} // namespace gort::detail
