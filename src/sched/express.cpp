#include "sched/express.hpp"

#include "sched/scheduler.hpp"
#include "sched/search.hpp"

#include <algorithm>

namespace gort::detail {
namespace {

constexpr nanos longest_trip = 500 * microsecond;
constexpr nanos ration_divisor = 16;
/// How far ahead of its ration it may be.
constexpr nanos longest_debt = 100 * millisecond;

} // namespace

void express_lane::offer(nanos now) noexcept {
    if (repaid_at_ - now > longest_debt || !owner_.suspended.admits_express(now)) return;
    if (owner_.try_reinstate(owner_.express_processor())) owner_.idle.notify();
}

bool express_lane::is_trip_over(nanos now) const noexcept {
    return now - began_at_ > longest_trip;
}

goroutine* express_lane::search(runtime_call& call) noexcept {
    processor& held = *call.held();
    if (goroutine* found = fire_all_timers(call, real_now())) return found;
    goroutine* found = nullptr;
    if (!owner_.global_woken.take({&found, 1}, 1).empty()) return found;
    for (processor* victim : owner_.processors()) {
        if (victim == &held || victim->is_kept()) continue;
        found = steal(held, *victim, {.fresh = false, .next = true});
        if (found != nullptr) return found;
    }
    return nullptr;
}

void express_lane::end_trip() noexcept {
    if (began_at_ == never) return;
    const nanos now = real_now();
    // Beyond a slice, its thread was not running.
    const nanos used = std::min(now - std::exchange(began_at_, never), time_slice);
    repaid_at_ = std::max(nanos{repaid_at_}, now) + (used * ration_divisor / owner_.procs());
}

} // namespace gort::detail
