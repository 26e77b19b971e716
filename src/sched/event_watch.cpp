#include "sched/event_watch.hpp"

#include <algorithm>

namespace gort::detail {

void event_watch::stop() noexcept {
    pending_ = false;
    if (event_source* source = source_.exchange(nullptr, acquire)) source->stop();
}

bool event_watch::sleep_until(event& alarm, nanos deadline) noexcept {
    constexpr nanos wait_for_seat = 50 * microsecond;
    event_source* source = source_.load(acquire);
    const event* vacant = nullptr;
    if (source == nullptr ||
        !seat_.compare_exchange_strong(vacant, &alarm, acquire_release, relaxed)) {
        alarm.wait_until(source == nullptr ? deadline
                                           : std::min(deadline, real_now() + wait_for_seat));
        return false;
    }
    full_fence(); // pairs with the one in interrupt(): we see the signal, or it sees the seat
    const bool has_events = !alarm.try_wait() && source->sleep_until(deadline);
    if (has_events) pending_ = true;
    seat_.store(nullptr, release_order); // pairs with the next sleeper's acquire, above
    return has_events;
}

void event_watch::interrupt(const event& alarm) noexcept {
    full_fence();
    if (seat_.load(acquire) != &alarm) return;
    if (event_source* source = source_.load(acquire)) source->interrupt();
}

void event_watch::poll(runtime_call& call, nanos now) noexcept {
    // Every processor reads these, and searchers poll in a tight loop.
    constexpr nanos precision = 10 * microsecond;
    if (now - polled_at_ >= precision) polled_at_ = now;
    const bool pending = source_.load(acquire)->poll(call);
    if (pending_ != pending) pending_ = pending;
}

} // namespace gort::detail
