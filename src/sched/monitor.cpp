#include "sched/monitor.hpp"

#include "base/threads.hpp"
#include "sched/scheduler.hpp"

#include <algorithm>

namespace gort::detail {
namespace {

/// A wake-up that was put off wrongly is made within two of these.
constexpr nanos tick_beside_idle = 250 * microsecond;
constexpr nanos tick_when_full = millisecond;

/// Chattering goroutines may form separate groups that would each fill a core. Spreading them now
/// and then finds out: a woken goroutine joins its waker, so those that talk to each other
/// regather.
constexpr nanos trial_interval = 8 * millisecond;

} // namespace

int monitor::start() noexcept {
    if (started_) return 0;
    const auto body = [](void* self) -> void* {
        static_cast<monitor*>(self)->run();
        return nullptr;
    };
    const int error = start_thread(thread_, "gort-monitor", nullptr, body, this);
    started_ = error == 0;
    return error;
}

void monitor::rouse() noexcept {
    full_fence(); // pairs with the one in sleep_while_idle(): one side sees the other's write
    if (asleep_.load(relaxed) && asleep_.exchange(false, relaxed)) bell_.signal();
}

void monitor::sleep_while_idle() noexcept {
    asleep_.store(true, relaxed);
    full_fence();
    if (owner_.idle.idle_count() == owner_.procs()) bell_.wait();
    asleep_.store(false, relaxed);
}

void monitor::run() noexcept {
    sanitizers::begin_unchecked();
    auto& idle = owner_.idle;
    for (;;) {
        const nanos now = real_now();
        for (processor* one : owner_.processors()) review_sharing(*one, now);
        if (idle.idle_count() != 0) {
            if (owner_.has_shareable_work()) idle.notify();
            const nanos earliest = owner_.earliest_timer();
            if (idle.watcher_oversleeps(earliest) || !idle.has_watcher()) idle.watch(earliest);
        }
        owner_.chores.note_activity();

        if (idle.idle_count() == owner_.procs()) sleep_while_idle();
        bell_.wait_until(real_now() + (idle.idle_count() != 0 ? tick_beside_idle : tick_when_full));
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
    if (last.activity.picks - before.activity.picks < 128) subject.housekeeping_at = 0;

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
}

} // namespace gort::detail
