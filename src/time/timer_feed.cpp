#include "time/timer_feed.hpp"

#include "chan/race_edges.hpp"
#include "sched/runtime.hpp"
#include "sched/wait.hpp"

#include <cstring>
#include <mutex>
#include <stdexcept>

namespace gort::detail {

recv_chan<clock::time_point> timer_feed::make_channel() {
    scheduler& owner = current_scheduler();
    channel& made = make_fed_channel(element_type_of<clock::time_point>, sizeof(timer_feed));
    made.is_fed = true;
    made.feed = new (made.ring()) timer_feed(made, owner);
    return channel_access::wrap<recv_chan<clock::time_point>>(channel_ref(&made));
}

timer_feed& timer_feed::of(const recv_chan<clock::time_point>& handle) {
    if (!handle) throw std::logic_error("gort: this timer or ticker has been moved from");
    return static_cast<timer_feed&>(*channel_access::of(handle)->feed);
}

// No receiver is left, so the entry is not pending; but it may have been claimed a moment ago.
timer_feed::~timer_feed() {
    // Acquire pairs with the release in fire().
    for (backoff waiting; firing_.load(std::memory_order_acquire) != 0;) waiting.pause();
}

bool timer_feed::start(nanos delay, nanos period) noexcept {
    runtime_call call(mobility::stays);
    if (call.observed()) race_edges::before_setting_feed(fed_);
    return set(call, true, saturating_add(call.now(), delay), period);
}

bool timer_feed::stop() noexcept {
    runtime_call call(mobility::stays);
    return set(call, false, never, 0);
}

bool timer_feed::set(runtime_call& call, bool running, nanos due, nanos period) noexcept {
    if (call.observed()) observe_use(call, fed_, running ? "sets a timer" : "stops a timer", {});
    const std::lock_guard hold(fed_.lock);
    due_ = due;
    period_ = period;
    receivers_changed(call);
    return std::exchange(running_, running);
}

bool timer_feed::ready(const runtime_call& call) noexcept {
    const nanos due = due_;
    return due != never && due <= call.now();
}

bool timer_feed::take(runtime_call& call, wake_list& woken, void* sink) noexcept {
    if (due_ == never) return false;
    const nanos now = call.now();
    serve_receiver(call, woken, now);
    if (due_ > now) return false;
    make_value(sink, now);
    return true;
}

void timer_feed::receivers_changed(runtime_call& call) noexcept {
    const nanos wanted = has_waiters(fed_.receivers) ? nanos{due_} : never;
    if (wanted == armed_for_) return;
    if (armed_for_ != never) cancel();
    armed_for_ = wanted;
    if (wanted != never) owner_.arm(call, *this, wanted);
}

bool timer_feed::claim() noexcept {
    firing_.fetch_add(1, std::memory_order_relaxed);
    return true;
}

// The timer may have been set again since the claim, so this only acts on what is due now.
void timer_feed::fire(runtime_call& call) noexcept {
    wake_list woken;
    {
        const std::lock_guard hold(fed_.lock);
        cancel();
        armed_for_ = never;
        serve_receiver(call, woken, call.now());
    }
    firing_.fetch_sub(1, std::memory_order_release);
    woken.wake_all(call, {wake_reason::timer});
}

void timer_feed::serve_receiver(runtime_call& call, wake_list& woken, nanos now) noexcept {
    if (wait_link* receiver = due_ <= now ? claim_oldest(fed_.receivers) : nullptr) {
        make_value(receiver->value, now);
        woken.add(*receiver);
    }
    receivers_changed(call);
}

void timer_feed::make_value(void* sink, nanos now) noexcept {
    const nanos due = due_;
    std::memcpy(sink, &due, sizeof due);
    running_ = period_ != 0;
    due_ = running_ ? saturating_add(now - ((now - due) % period_), period_) : never;
}

} // namespace gort::detail
