#include "sched/search.hpp"

#include "sched/scheduler.hpp"

#include <sched.h>

#include <array>
#include <ranges>

namespace gort::detail {
namespace {

constexpr nanos spin_time = 25 * microsecond;
constexpr nanos judging_time = 1500;
constexpr nanos between_rounds = 500;
/// One chattering moment proves little: the victim may only be starting a batch of long jobs.
constexpr unsigned verdicts_to_keep = 4;

/// Whether the kernel woke this thread on the core where `victim` was switching goroutines just
/// now. The victim then only looks stuck, and robbing it gains no core.
bool has_displaced(const processor& victim, nanos now) noexcept {
    constexpr nanos recently = 200 * microsecond;
    return victim.holder != nullptr && now - victim.last_housekeeping < recently &&
           victim.core == sched_getcpu();
}

class thief {
public:
    explicit thief(processor& held) : held_(held) {}

    goroutine* rob(processor& victim) noexcept {
        if (victim.is_kept() || !victim.has_work()) return nullptr;
        bool may_take_next = true;
        if (victim.share == sharing::open) {
            victim.share = sharing::judged;
        } else if (victim.holder != nullptr) {
            const activity_sample before(victim, real_now());
            const activity_sample after(victim, spin_until(before.time + judging_time));
            // Goroutines that each wake just the next leave nothing for a second core to do.
            const bool relays =
                after.picks - before.picks >= 2 && victim.woken.empty() && victim.fresh.empty();
            if (relays || after.chattered_since(before)) {
                if (++verdicts_ >= verdicts_to_keep) victim.share = sharing::kept;
                return nullptr;
            }
            may_take_next = after.stuck_since(before);
        }
        return steal(held_, victim, {.fresh = true, .next = may_take_next});
    }

private:
    processor& held_;
    unsigned verdicts_ = 0;
};

} // namespace

activity_sample::activity_sample(const processor& subject, nanos now) noexcept
    : time(now), holder(subject.holder), picks(subject.picks),
      crossings(holder != nullptr ? holder->crossings.load(relaxed) : 0) {}

bool activity_sample::chattered_since(const activity_sample& earlier) const noexcept {
    const nanos calls = (crossings - earlier.crossings) / 2;
    return holder == earlier.holder && calls * chatter_threshold > time - earlier.time;
}

goroutine* steal(processor& held, processor& victim, booty allowed) noexcept {
    const auto see = [&held](goroutine* stolen) {
        note_moved({&stolen, 1}, &held, wake_reason::steal);
    };
    if (!victim.gate.try_enter()) return nullptr;
    const bool took_many = held.woken.steal_from(victim.woken, see) ||
                           (allowed.fresh && held.fresh.steal_from(victim.fresh, see));
    goroutine* next = !took_many && allowed.next ? victim.take_next() : nullptr;
    victim.gate.leave();
    if (!took_many && next == nullptr) return nullptr;
    victim.robberies.fetch_add(1, relaxed);
    if (took_many) return held.pop();
    see(next);
    return next;
}

bool take_global_work(processor& held) noexcept {
    scheduler& owner = held.owner;
    std::array<goroutine*, 64> room;
    const bool backlog = held.woken.glance().size() > std::ssize(room);
    const auto woken =
        owner.global_woken.take(std::span(room).first(backlog ? 1 : room.size()), owner.procs());
    note_moved(woken, &held, wake_reason::global_queue);
    for (const goroutine* one : woken) __builtin_prefetch(one->registers.load(relaxed));
    for (goroutine* one : woken) {
        prefetch_around(static_cast<const char*>(one->registers.load(relaxed)) + (2 * cache_line));
        held.push_woken(*one);
    }

    // Few at a time beside local ones, or they would undo the depth-first order.
    const auto fresh = owner.global_fresh.take(
        std::span(room).first(held.fresh.empty() ? room.size() : 1), owner.procs());
    note_moved(fresh, &held, wake_reason::global_queue);
    for (goroutine* one : fresh | std::views::reverse) held.push_fresh(*one);
    return !woken.empty() || !fresh.empty();
}

goroutine* fire_all_timers(runtime_call& call, nanos now) noexcept {
    processor& held = *call.held();
    for (processor* one : held.owner.processors()) {
        one->timers.fire_due(call, now);
        if (goroutine* found = held.pop()) return found;
    }
    return nullptr;
}

goroutine* search_for_work(runtime_call& call) noexcept {
    worker& self = *call.thread();
    processor& held = *self.held;
    scheduler& owner = self.owner;
    const auto all = owner.processors();

    nanos now = real_now();
    if (goroutine* found = fire_all_timers(call, now)) return found;

    const nanos give_up_at = now + spin_time;
    const bool fed_from_outside = std::exchange(self.fed_from_outside, false);
    thief robber(held);
    for (;;) {
        if (take_global_work(held)) {
            self.fed_from_outside = true;
            if (goroutine* found = held.pop()) return found;
        }
        if (owner.events.is_worth_polling()) {
            owner.events.poll(call, now);
            if (goroutine* found = held.pop()) {
                self.fed_from_outside = true;
                return found;
            }
        }
        bool work_may_come = fed_from_outside;
        const std::size_t first = self.random(static_cast<std::uint32_t>(all.size()));
        for (std::size_t step = 0; step < all.size(); ++step) {
            processor& victim = *all[(first + step) % all.size()];
            if (&victim == &held) continue;
            if (has_displaced(victim, now)) sched_yield();
            if (goroutine* found = robber.rob(victim)) return found;
            work_may_come |= victim.holder != nullptr && victim.share != sharing::kept;
        }
        if (!work_may_come || now >= give_up_at) return nullptr;
        now = spin_until(now + between_rounds);
    }
}

} // namespace gort::detail
