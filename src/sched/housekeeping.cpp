// What a processor does between goroutines, now and then.
#include "sched/dispatch.hpp"
#include "sched/processor_bias.hpp"
#include "sched/search.hpp"

#include <sched.h>

#include <algorithm>

namespace gort::detail {
namespace {

constexpr nanos housekeeping_interval = 32 * microsecond;
constexpr nanos longest_period = 2 * timer_queue::largest_batch; // picks
constexpr nanos oldest_turn_interval = millisecond;
constexpr nanos poll_interval = 200 * microsecond;

bool is_wanted_elsewhere(processor& held, nanos now) noexcept {
    scheduler& owner = held.owner;
    if (owner.is_surplus(held)) return !held.is_express() || owner.express.is_trip_over(now);
    if (owner.suspended.empty()) return false;
    if (rota::has_turn(held, now)) return true;
    rota::give_turn_to_queues(held, now);
    return false;
}

} // namespace

bool keep_house(runtime_call& call, processor& held) noexcept {
    scheduler& owner = held.owner;
    if (owner.driven_by() != nullptr) return false;

    const nanos now = real_now();
    if (is_wanted_elsewhere(held, now)) [[unlikely]] {
        held.housekeeping_at = 0;
        return false;
    }
    const nanos elapsed = std::max(now - held.last_housekeeping, nanos{1});
    held.last_housekeeping = held.clock_seen = now;
    held.rota_turns = 0;
    held.core = sched_getcpu();
    const nanos period = held.housekeeping_period;
    held.housekeeping_period = static_cast<std::uint32_t>(std::clamp(
        period * housekeeping_interval / elapsed, nanos{1}, std::min(2 * period, longest_period)));
    held.housekeeping_at = held.picks + held.housekeeping_period;

    if (held.share == sharing::kept && processors_as_users::may_bias()) {
        held.gate.try_close();
    } else if (held.gate.open() && held.has_work()) {
        owner.idle.notify();
    }
    if (held.streak != 0) held.streak = processor::longest_streak;
    if (held.flush_wanted) [[unlikely]]
        owner.flush_caches(held);
    if (!held.is_express()) take_global_work(held);
    if (now >= held.oldest_turn_at) {
        held.oldest_turn_at = now + oldest_turn_interval;
        held.sampler.follow_lull(now);
        owner.global_woken.follow_lull(now);
        owner.global_fresh.follow_lull(now);
        if (held.fresh.glance().size() > 1) {
            if (goroutine* oldest = held.fresh.pop_oldest()) held.push_woken(*oldest);
        }
    }
    // Behind a backlog, timers get about a third of the picks; more would only lengthen the queue.
    constexpr std::int32_t batch = timer_queue::largest_batch;
    const bool backlog = held.woken.glance().size() > batch;
    const std::size_t share = backlog ? (held.housekeeping_period + 1) / 2 : batch;
    if (owner.timers_neglected) [[unlikely]] {
        for (processor* one : owner.processors()) one->timers.fire_due(call, now, share);
    } else {
        held.timers.fire_due(call, now, share);
    }
    const bool eager = owner.events.has_pending() && !backlog;
    if (owner.events.is_neglected(now, eager ? 0 : poll_interval)) owner.events.poll(call, now);
    return true;
}

} // namespace gort::detail
