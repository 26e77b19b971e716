// What a processor does between goroutines, now and then.
#include "sched/dispatch.hpp"
#include "sched/search.hpp"

#include <algorithm>

namespace gort::detail {
namespace {

constexpr nanos housekeeping_interval = 32 * microsecond;
constexpr nanos longest_period = 2 * timer_queue::largest_batch; // picks
constexpr nanos oldest_turn_interval = millisecond;

} // namespace

bool keep_house(runtime_call& call, processor& held) noexcept {
    scheduler& owner = held.owner;
    if (owner.driven_by() != nullptr) return false;

    const nanos now = real_now();
    const nanos elapsed = std::max(now - std::exchange(held.last_housekeeping, now), nanos{1});
    const nanos period = held.housekeeping_period;
    held.housekeeping_period = static_cast<std::uint32_t>(std::clamp(
        period * housekeeping_interval / elapsed, nanos{1}, std::min(2 * period, longest_period)));
    held.housekeeping_at = held.picks + held.housekeeping_period;

    if (held.streak != 0) held.streak = processor::longest_streak;
    if (held.flush_wanted) [[unlikely]]
        owner.flush_caches(held);
    take_global_work(held);
    if (now >= held.oldest_turn_at) {
        held.oldest_turn_at = now + oldest_turn_interval;
        if (held.fresh.glance().size() > 1) {
            if (goroutine* oldest = held.fresh.pop_oldest()) held.push_woken(*oldest);
        }
    }
    // Behind a backlog, timers get about a third of the picks; more would only lengthen the queue.
    constexpr std::int32_t batch = timer_queue::largest_batch;
    const bool backlog = held.woken.glance().size() > batch;
    held.timers.fire_due(call, now, backlog ? (held.housekeeping_period + 1) / 2 : batch);
    return true;
}

} // namespace gort::detail
