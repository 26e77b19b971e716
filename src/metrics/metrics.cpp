#include <gort/metrics.hpp>

#include "base/pages.hpp"
#include "metrics/counters.hpp"
#include "sched/runtime.hpp"
#include "sched/scheduler.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <string>

namespace gort {
namespace detail {
namespace {

/// Asking the kernel about this much takes a few milliseconds.
constexpr std::size_t most_bytes_examined = std::size_t{5} << 30;

struct state_tally {
    std::array<std::size_t, goroutine_state_count> records{};
    std::size_t running = 0;
    std::size_t suspended = 0;
    std::size_t blocked = 0;
};

std::size_t resident_bytes(const slab& subject) noexcept {
    std::array<unsigned char, 2048> flags;
    const std::size_t stride = flags.size() * page_size();
    std::size_t pages = 0;
    for (std::size_t offset = 0; offset < subject.bytes; offset += stride) {
        const std::size_t bytes = std::min(stride, subject.bytes - offset);
        const auto* start = reinterpret_cast<const std::byte*>(&subject) + offset;
        if (system_call(SYS_mincore, start, bytes, flags.data()) != 0) continue;
        for (const unsigned char one : std::span(flags).first(bytes / page_size()))
            pages += one & 1U;
    }
    return pages * page_size();
}

void measure_stacks(stack_pool& pool, metrics_snapshot& into) noexcept {
    const slab_pool::keep_mapped kept(pool);
    std::size_t slabs = 0;
    for (const slab* one = kept.newest(); one != nullptr; one = one->next_mapped) ++slabs;
    if (slabs == 0) return;
    const std::size_t reserved = slabs * kept.newest()->bytes;
    const std::size_t step = std::min(1 + (reserved / most_bytes_examined), slabs);
    std::size_t place = 0;
    std::size_t examined = 0;
    std::size_t resident = 0;
    for (const slab* one = kept.newest(); one != nullptr; one = one->next_mapped) {
        if (place++ % step != step / 2) continue;
        resident += resident_bytes(*one);
        ++examined;
    }
    into.stack_reserved_bytes += reserved;
    into.stack_resident_bytes += resident * slabs / examined;
}

state_tally tally_states(scheduler& owner) noexcept {
    state_tally tally;
    owner.records.for_each_batch([&](std::span<goroutine> batch) {
        for (const goroutine& one : batch)
            ++tally.records[std::to_underlying<goroutine_state>(one.state)];
        return true;
    });
    std::size_t without_processor = 0;
    for (const worker* one = owner.chores.newest_worker(); one != nullptr; one = one->next_worker) {
        if (glance(one->current) == nullptr) continue;
        ++((one->alerts.load(relaxed) & attention::lost) != 0 ? without_processor : tally.running);
    }
    if (owner.driven_by() != nullptr) tally.running = 1;
    tally.suspended = std::min<std::size_t>(owner.suspended.size(), without_processor);
    tally.blocked = without_processor - tally.suspended;
    return tally;
}

state_tally survey_pools(scheduler& owner, metrics_snapshot& into) noexcept {
    // The pools' locks must not be held by a goroutine that is suspended. Yet this may take long,
    // so it runs outside the call, where the processor can go to others.
    runtime_call call(mobility::stays);
    const preemption_hold hold(call);
    const sanitizers::unchecked_scope unchecked;
    const bool is_real = owner.driven_by() == nullptr;
    if (is_real) call.leave();
    const state_tally tally = tally_states(owner);
    for (stack_pool& pool : owner.stacks) measure_stacks(pool, into);
    if (is_real) call.enter(mobility::stays);
    return tally;
}

std::vector<metrics_snapshot::state_count> name_states(const state_tally& tally) {
    constexpr auto runnable = std::to_underlying(goroutine_state::runnable);
    const std::size_t on_threads = tally.running + tally.suspended + tally.blocked;
    std::vector<metrics_snapshot::state_count> states{
        {"running", tally.running},
        {"runnable", std::max(tally.records[runnable], on_threads) - on_threads},
        {"suspended", tally.suspended},
        {"blocked", tally.blocked}};
    for (std::size_t wait = runnable + 1; wait < goroutine_state_count; ++wait) {
        states.push_back({state_name(static_cast<goroutine_state>(wait)), tally.records[wait]});
    }
    return states;
}

} // namespace
} // namespace detail

std::uint64_t delay_histogram::count_above(std::chrono::nanoseconds limit) const noexcept {
    const auto first = limit.count() <= 0
                           ? 0
                           : 1 + (std::ranges::lower_bound(bounds, limit.count()) - bounds.begin());
    return std::accumulate(counts.begin() + first, counts.end(), std::uint64_t{0});
}

std::size_t metrics_snapshot::goroutines() const noexcept {
    std::size_t total = 0;
    for (const state_count& one : states) total += one.count;
    return total;
}

std::size_t metrics_snapshot::goroutines(std::string_view state) const {
    const auto found = std::ranges::find(states, state, &state_count::state);
    if (found == states.end()) {
        throw std::invalid_argument("gort: goroutines have no state \"" + std::string(state) + '"');
    }
    return found->count;
}

metrics_snapshot read_metrics() {
    using namespace detail;
    refuse_if_forked();
    scheduler* const owner = current_scheduler_if_made();
    metrics_snapshot now;
    if (owner == nullptr) {
        now.states = name_states({});
        now.procs = now.idle_procs = procs();
        now.queue_lengths.resize(static_cast<std::size_t>(now.procs));
        return now;
    }
    read_counters(*owner, now);
    now.queue_lengths.resize(static_cast<std::size_t>(now.procs));
    for (const processor* one : owner->processors()) {
        if (one->is_express() || one->index > now.queue_lengths.size()) continue;
        now.queue_lengths[one->index - 1] = one->queue_length();
    }
    now.states = name_states(survey_pools(*owner, now));
    return now;
}

} // namespace gort
