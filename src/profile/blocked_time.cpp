// The profile of blocked time. A goroutine traces its own stack as it comes back from a wait; those
// that are still waiting at the end are found as a dump finds them.
//
// A wait of at least the threshold is always recorded. A shorter one is recorded with a chance in
// proportion to its length, and then counts as the threshold. That is unbiased whatever the
// threshold is, so it moves to keep the cost down.
#include "debug/inspect.hpp"
#include "debug/snapshot.hpp"
#include "profile/source.hpp"
#include "sched/debug_seam.hpp"
#include "sched/runtime_call.hpp"

#include <algorithm>
#include <utility>

namespace gort::detail {
namespace {

/// Aims at no more than about 5,000 records a second. Its users race, which costs only precision
/// in that aim.
class wait_threshold {
public:
    void reset(nanos now) noexcept {
        value_ = least;
        begin_round(now);
    }

    nanos at(nanos now) noexcept {
        if (const nanos lulls = (now - round_began_) / (4 * shortest_round); lulls > 0) {
            value_ = std::max(value_ >> std::min(lulls, nanos{32}), least);
            begin_round(now);
        }
        return value_;
    }

    void count_record(nanos now) noexcept {
        if (records_.fetch_add(1, relaxed) + 1 != records_per_round) return;
        if (now - round_began_ < shortest_round) value_ = std::min(2 * value_, most);
        begin_round(now);
    }

private:
    static constexpr nanos least = 10 * microsecond;
    static constexpr nanos most = 1000 * second;
    static constexpr std::uint32_t records_per_round = 256;
    static constexpr nanos shortest_round = 50 * millisecond;

    void begin_round(nanos now) noexcept {
        round_began_ = now;
        records_.store(0, relaxed);
    }

    published<nanos> value_{least};
    published<nanos> round_began_;
    std::atomic<std::uint32_t> records_{0};
};

/// For the unwinder, on a goroutine's own stack.
constexpr std::ptrdiff_t unwinding_room = 8 << 10;

constinit tally_gate wait_gate;
constinit wait_threshold threshold;
constinit published<nanos> waits_count_from;
constinit std::atomic<std::uint8_t> profile_number{0};

class blocked_source final : public profile_source {
public:
    blocked_source() : profile_source(profile_kind::blocked_time) {
        call_trace first;
        trace_caller(first); // the unwinder's first use needs more of a stack
        waits_count_from = began_at_;
        ++profile_number;
        threshold.reset(began_at_);
        wait_gate.open(tally_);
        observers::add(observers::wait_profile);
    }

    ~blocked_source() override { stop(); }

    profile finish() override {
        profile found;
        inspect([&](scheduler* owner, const call_trace& own_trace) {
            stop();
            found = empty_profile();
            const snapshot seen(owner, own_trace, false, found.duration.count());
            profile_builder builder(found);
            for (const group* one : seen.groups()) {
                if (one->shared.is_thread || one->total_wait == 0) continue;
                builder.add(one->shared.trace, state_name(one->shared.reason),
                            {static_cast<std::int64_t>(one->size), one->total_wait});
            }
            tally_.for_each([&](const call_trace& trace, goroutine_state reason, tally_sum sum) {
                builder.add(trace, reason != goroutine_state::free ? state_name(reason) : "", sum);
            });
        });
        return found;
    }

private:
    static void stop() noexcept {
        observers::remove(observers::wait_profile);
        wait_gate.close();
    }
};

[[gnu::noinline]] void record_wait(const goroutine& self, goroutine_state reason,
                                   tally_sum amount) noexcept {
    const tally_gate::visit open(wait_gate);
    if (open.tally == nullptr) return;
    call_trace trace;
    const auto* const here = static_cast<const std::byte*>(__builtin_frame_address(0));
    if (here - self.own_stack->bottom > unwinding_room) trace_caller(trace);
    open.tally->add(trace, reason, amount);
}

} // namespace

void note_ended_wait(goroutine& parked) noexcept {
    parked.ended_wait = parked.state;
    parked.ended_in_profile = profile_number.load(relaxed);
}

void profile_ended_wait(runtime_call& call) noexcept {
    goroutine& self = *call.current();
    const goroutine_state reason = std::exchange(self.ended_wait, goroutine_state::free);
    if (reason == goroutine_state::free || call.driven_by() != nullptr) return;
    if (self.ended_in_profile != profile_number.load(relaxed)) return;

    const nanos now = real_now();
    const nanos waited = now - std::max<nanos>(self.waiting->since, waits_count_from);
    const nanos counted = std::max(waited, threshold.at(now));
    constexpr std::uint32_t steps = 1U << 31;
    const double chance = static_cast<double>(waited) / static_cast<double>(counted);
    if (call.thread()->random(steps) >= chance * steps) return;
    threshold.count_record(now);

    // Outside the call, since the unwinder may take a lock that a suspended goroutine holds.
    const preemption_hold hold(call);
    const sanitizers::unchecked_scope unchecked;
    const nanos dither = call.thread()->random(steps) % waited;
    call.leave();
    record_wait(self, reason, {.count = (counted + dither) / waited, .time = counted});
    call.enter(mobility::stays);
}

std::unique_ptr<profile_source> sample_blocked_time() {
    return std::make_unique<blocked_source>();
}

} // namespace gort::detail
