#include "sched/monitor.hpp"

#include "base/threads.hpp"
#include "sched/handover.hpp"
#include "sched/processor_bias.hpp"
#include "sched/scheduler.hpp"

#include <sys/prctl.h>

#include <algorithm>

namespace gort::detail {
namespace {

/// A wake-up that was put off wrongly is made within two of these.
constexpr nanos tick_beside_idle = 250 * microsecond;
constexpr nanos tick_when_full = millisecond;
/// Where one goroutine has blocked, the next is likely to.
constexpr nanos tick_after_retake = 25 * microsecond;
/// How long a processor that was freed for queued work waits for a thread.
constexpr nanos thread_patience = 2 * millisecond;
/// Longer than housekeeping's interval, since a processor that polls keeps what it wakes.
constexpr nanos poll_patience = 500 * microsecond;
constexpr int most_poll_batches = 8;

/// Chattering goroutines may form separate groups that would each fill a core. Spreading them now
/// and then finds out: a woken goroutine joins its waker, so those that talk to each other
/// regather.
constexpr nanos trial_interval = 8 * millisecond;

void force_gate(processor& subject) noexcept {
    subject.gate.try_force(processors_as_users::fence_all, [&] {
        const worker* holder = subject.holder;
        return holder != nullptr && holder->is_soon_outside();
    });
}

} // namespace

int monitor::start() noexcept {
    const int error = start_thread<&monitor::run>(thread_, "gort-monitor", *this);
    started_ = error == 0;
    return error;
}

void monitor::stop() noexcept {
    if (!started_) return;
    stopping_ = true;
    bell_.signal();
    pthread_join(thread_, nullptr);
    stopping_ = started_ = false;
}

void monitor::rouse() noexcept {
    full_fence(); // pairs with the one in sleep_while_idle(): one side sees the other's write
    if (asleep_.load(relaxed) && asleep_.exchange(false, relaxed)) bell_.signal();
}

void monitor::hurry() noexcept {
    if (!hurried_.load(relaxed) && !hurried_.exchange(true, relaxed)) bell_.signal();
}

void monitor::review_queues(nanos now) noexcept {
    for (const processor* one : owner_.processors()) {
        seen_[one->index].queue.review(*one, now, queue_stalls_);
    }
}

void monitor::sleep_while_idle() noexcept {
    asleep_.store(true, relaxed);
    full_fence();
    if (owner_.all_idle() && owner_.suspended.empty() && !stopping_) {
        review_queues(real_now()); // what was there at the last look may have run since
        bell_.wait();
    }
    asleep_.store(false, relaxed);
    const nanos now = real_now();
    for (const processor* one : owner_.processors()) seen_[one->index].queue.skip_to(now);
}

void monitor::run() noexcept {
    const service_thread mark;
    const sanitizers::unchecked_scope unchecked;
    ask_for_short_slices(true);
    prctl(PR_SET_TIMERSLACK, 5 * microsecond);
    auto& idle = owner_.idle;
    while (!stopping_) {
        ticks_ = ticks_ + 1;
        const nanos now = real_now();
        review_queues(now);
        for (processor* one : owner_.processors()) review_sharing(*one, now);
        poll_if_neglected(now);
        const nanos next_look = relieve_stalls(now);
        rescue_suspended(now);
        if (idle.idle_count() != 0) {
            if (owner_.has_shareable_work()) idle.notify();
            const nanos earliest = owner_.earliest_timer();
            if (idle.watcher_oversleeps(earliest) || !idle.has_watcher()) idle.watch(earliest);
        }
        owner_.chores.note_activity();

        if (owner_.all_idle()) sleep_while_idle();
        const nanos tick = idle.idle_count() != 0 ? tick_beside_idle : tick_when_full;
        bell_.wait_until(std::min(next_look, real_now() + std::min(tick, eager_tick_)));
    }
}

// The goroutines that this wakes go to the global queue.
void monitor::poll_if_neglected(nanos now) noexcept {
    if (!owner_.events.is_neglected(now, poll_patience)) return;
    runtime_call call(mobility::stays);
    for (int batch = 0; batch < most_poll_batches; ++batch) {
        owner_.events.poll(call, now);
        if (!owner_.events.has_pending()) return;
    }
}

nanos monitor::relieve_stalls(nanos now) noexcept {
    const bool saturated = owner_.idle.idle_count() == 0;
    const bool others_wait = !owner_.suspended.empty() || owner_.has_common_work(now);
    eager_tick_ = std::min(eager_tick_ + (eager_tick_ / 4), second);
    if (!is_hurrying_ && hurried_.load(relaxed)) {
        is_hurrying_ = true;
        eager_tick_ = tick_after_retake;
    } else if (is_hurrying_ && eager_tick_ > tick_beside_idle) {
        hurried_ = is_hurrying_ = false;
    }
    bool any_moving = !saturated;
    bool woken_wait = false;
    nanos neglected = never; // the earliest timer that its own processor will not fire
    for (processor* one : owner_.processors()) {
        const pace found = seen_[one->index].stalls.review(*one, now, saturated, others_wait);
        if (found == pace::retaken && saturated) eager_tick_ = tick_after_retake;
        if (found == pace::stalled || one->shelved) {
            neglected = std::min(neglected, one->timers.earliest());
            woken_wait |= one->next.load(relaxed) != nullptr || !one->woken.empty();
        } else if (!one->is_express()) {
            any_moving = true;
        }
    }
    if (owner_.timers_neglected != (neglected <= now)) owner_.timers_neglected = neglected <= now;
    if (!saturated) return never;
    if (woken_wait || (!any_moving && (neglected <= now || !owner_.global_woken.empty()))) {
        owner_.express.offer(now);
    }
    return neglected > now ? neglected : never;
}

// Making a thread can take for ever, if a suspended goroutine holds malloc's lock.
void monitor::rescue_suspended(nanos now) noexcept {
    if (owner_.suspended.empty() || owner_.idle.idle_count() == 0) {
        stranded_since_ = never;
        return;
    }
    stranded_since_ = std::min(stranded_since_, now);
    if (now - stranded_since_ < thread_patience) return;
    stranded_since_ = never;
    while (processor* spare = take_lasting_idle(owner_)) {
        if (owner_.suspended.resume_oldest(*spare, now)) continue;
        owner_.idle.release(*spare);
        return;
    }
}

void monitor::review_sharing(processor& subject, nanos now) noexcept {
    observation& last = seen_[subject.index];
    const observation before = last;
    last.activity = activity_sample(subject, now);
    last.woken = subject.woken.glance();
    last.fresh = subject.fresh.glance();
    last.had_next = subject.next.load(relaxed) != nullptr;
    if (last.activity.holder == nullptr) return;
    const bool brisk = last.activity.picks - before.activity.picks >= brisk_picks;
    if (!brisk) subject.housekeeping_at = 0;

    const bool has_waited =
        static_cast<std::int32_t>(before.woken.end - last.woken.oldest) > 0 ||
        (before.fresh.size() > 0 && before.fresh.oldest == last.fresh.oldest) ||
        (before.had_next && last.had_next && last.activity.stuck_since(before.activity));

    sharing verdict = sharing::judged;
    if (has_waited) {
        verdict = sharing::open;
    } else if (last.activity.chattered_since(before.activity)) {
        verdict = sharing::kept;
        if (now >= last.next_trial && (last.woken.size() > 0 || last.fresh.size() > 0)) {
            if (last.next_trial != 0) verdict = sharing::open;
            last.next_trial = now + trial_interval;
        }
    }
    if (verdict == sharing::open && owner_.idle.idle_count() == 0) {
        verdict = last.activity.chattered_since(before.activity) ? sharing::kept : sharing::judged;
    }
    if (subject.share != verdict) subject.share = verdict;
    // One that is brisk will open its gate by itself, at its next housekeeping.
    if (verdict != sharing::kept && (has_waited || !brisk) && !subject.gate.is_open())
        force_gate(subject);
}

} // namespace gort::detail
