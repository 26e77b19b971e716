#include "debug/snapshot.hpp"

#include "debug/running_stacks.hpp"
#include "debug/symbols.hpp"
#include "sched/scheduler.hpp"
#include "sched/thread_waits.hpp"
#include "stack/inspection.hpp"

#include <gort/detail/select_cases.hpp>

#include <algorithm>
#include <bit>
#include <tuple>

namespace gort::detail {
namespace {

constexpr std::size_t bytes_per_group = sizeof(group) + (2 * sizeof(void*));

/// Less when address space is short, as it is for some fatal errors.
std::size_t choose_capacity() noexcept {
    constexpr std::size_t least = 64;
    std::size_t capacity = 16'384;
    while (capacity > least && scratch_pages(4 * capacity * bytes_per_group).as<char>().empty()) {
        capacity /= 4;
    }
    return capacity;
}

/// Everything of a situation but its trace. A site is the address of its constant description.
auto fields_of(const situation& one) noexcept {
    return std::tuple(one.is_thread, one.doing, one.reason, one.system_call,
                      std::bit_cast<std::uintptr_t>(one.wait_site),
                      std::bit_cast<std::uintptr_t>(one.start_site));
}

std::size_t hash_of(const situation& one, std::span<const std::uintptr_t> more) noexcept {
    std::uint64_t hash = 0;
    const auto mix = [&hash](std::uint64_t word) {
        hash = std::rotl((hash ^ word) * 0x9e3779b97f4a7c15U, 32);
    };
    std::apply([&](auto... field) { (mix(static_cast<std::uint64_t>(field)), ...); },
               fields_of(one));
    std::ranges::for_each(more, mix);
    return hash;
}

/// `one` is under inspection, which keeps its name alive.
individual identify(goroutine& one) noexcept {
    individual member{.id = glance(one.id), .parent_id = glance(one.parent_id)};
    // Acquire pairs with the release in goroutine::adopt().
    if (const goroutine_extras* extras = std::atomic_ref(one.extras).load(acquire)) {
        extras->name.copy(member.name.data(), member.name.size() - 1);
    }
    return member;
}

/// Null unless it is parked. Whoever is kept from resuming it withdraws them for a moment.
saved_registers parked_registers(const goroutine& one) noexcept {
    constexpr int attempts = 32;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        // Acquire pairs with the release in complete_departure().
        if (saved_registers saved = one.registers.load(acquire)) return saved;
        if (glance(one.own_stack) == nullptr) break;
        cpu_relax();
    }
    return nullptr;
}

} // namespace

void individual::describe_wait(goroutine_state reason, const wait_note& note, nanos now) noexcept {
    if (now != unknown) waited = std::max(now - note.since, nanos{0});
    if (note.object == nullptr) return;
    if (reason != goroutine_state::select) {
        objects[object_count++] = note.object;
        return;
    }
    for (const raw_case& one : *static_cast<const std::span<const raw_case>*>(note.object)) {
        if (one.target == nullptr) continue;
        if (object_count < objects.size()) objects[object_count] = one.target;
        ++object_count;
    }
}

void group::add(const individual& member) noexcept {
    shortest_wait = size == 0 ? member.waited : std::min(shortest_wait, member.waited);
    longest_wait = size == 0 ? member.waited : std::max(longest_wait, member.waited);
    total_wait = saturating_add(total_wait, std::max(member.waited, nanos{0}));
    std::size_t place = std::min(size++, members.size());
    for (; place > 0 && member.id < members[place - 1].id; --place) {
        if (place < members.size()) members[place] = members[place - 1];
    }
    if (place < members.size()) members[place] = member;
}

void group::absorb(const group& other) noexcept {
    const nanos joint_wait = saturating_add(total_wait, other.total_wait);
    const std::size_t listed = std::min(other.size, members.size());
    for (const individual& member : std::span(other.members).first(listed)) add(member);
    size += other.size - listed;
    total_wait = joint_wait;
    shortest_wait = std::min(shortest_wait, other.shortest_wait);
    longest_wait = std::max(longest_wait, other.longest_wait);
}

snapshot::snapshot(scheduler* owner, const call_trace& own_trace, bool is_fatal,
                   nanos longest_counted) noexcept
    : longest_counted_(longest_counted), capacity_(choose_capacity()),
      pages_(capacity_ * bytes_per_group) {
    if (!pages_.as<group>().empty()) {
        order_ = pages_.as<group*>().first(capacity_);
        buckets_ = pages_.as<group*>().subspan(capacity_, capacity_);
        groups_ = {reinterpret_cast<group*>(buckets_.data() + capacity_), capacity_};
    }
    if (owner == nullptr || owner->driven_by() == nullptr) add_threads();
    if (owner != nullptr) add_goroutines(*owner, own_trace, is_fatal);
    if (is_fatal && this_worker() == nullptr) add_calling_thread(own_trace);
    merge_alike();
    std::ranges::sort(order_.first(size_), {}, [](const group* one) {
        return std::tuple(one->shared.doing != activity::caller, !one->shared.is_thread,
                          one->members[0].id);
    });
}

void snapshot::add_threads() noexcept {
    for_each_thread_wait([this](const thread_wait& one) {
        caller_is_listed_ |= one.thread == gettid();
        individual member{.id = static_cast<std::uint64_t>(one.thread)};
        member.describe_wait(one.reason, one.note, real_now());
        add({.is_thread = true,
             .doing = activity::waiting,
             .reason = one.reason,
             .wait_site = one.site,
             .trace = one.trace},
            member);
    });
}

void snapshot::add_calling_thread(const call_trace& own_trace) noexcept {
    if (caller_is_listed_) return;
    add({.is_thread = true, .doing = activity::caller, .trace = own_trace},
        {.id = static_cast<std::uint64_t>(gettid())});
}

void snapshot::add_goroutines(scheduler& owner, const call_trace& own_trace,
                              bool is_fatal) noexcept {
    const slab_pool::keep_mapped kept(owner.records);
    const running_stacks running(owner, is_fatal);
    const goroutine* const caller = this_worker() != nullptr ? this_worker()->current : nullptr;
    // Parking reads the processor's last look at the clock, which a driver never takes.
    const bool knows_times = owner.driven_by() == nullptr;
    situation seen;
    const auto add_one = [&](goroutine& one, nanos now) {
        saved_registers parked = parked_registers(one);
        const goroutine_state state = one.state;
        if (state == goroutine_state::free) return;
        ++goroutine_count_;
        individual member = identify(one);
        seen.reason = goroutine_state::runnable;
        seen.system_call = 0;
        seen.wait_site = {};
        seen.start_site = glance(one.start_site);
        if (parked == nullptr) {
            if (&one == caller) {
                seen.doing = activity::caller;
                seen.trace = own_trace;
            } else {
                running.describe(one, seen);
            }
            add(seen, member);
            return;
        }
        seen.doing = state == goroutine_state::runnable ? activity::runnable : activity::waiting;
        if (seen.doing == activity::waiting) {
            seen.reason = state;
            seen.wait_site = one.wait_site;
            member.describe_wait(state, *one.waiting, now);
            member.waited = std::min(member.waited, longest_counted_);
        }
        add_parked(one, parked, seen, member);
    };
    owner.records.for_each_batch([&](std::span<goroutine> batch) {
        if (!is_fatal) inspection::begin(std::as_bytes(batch));
        const nanos now = knows_times ? real_now() : individual::unknown;
        for (goroutine& one : batch) {
            if (one.state != goroutine_state::free) add_one(one, now);
        }
        if (!is_fatal) inspection::end();
        return true;
    });
}

void snapshot::add_parked(const goroutine& one, saved_registers parked, situation& seen,
                          const individual& member) noexcept {
    const auto depth =
        static_cast<std::size_t>(one.own_stack->top - static_cast<std::byte*>(parked));
    shortcut& last = shortcuts_[hash_of(seen, {&depth, 1}) % shortcuts_.size()];
    if (last.found != nullptr && last.depth == depth &&
        fields_of(last.found->shared) == fields_of(seen) &&
        last.slots.match(parked, last.found->shared.trace)) {
        last.found->add(member);
        return;
    }
    trace_parked(parked, seen.trace, last.slots);
    last.depth = depth;
    last.found = add(seen, member);
}

void snapshot::merge_alike() noexcept {
    std::ranges::fill(buckets_, nullptr);
    for (group& one : groups_.first(std::exchange(size_, 0))) {
        drop_inner_plumbing(one.shared.trace);
        if (group*& place = place_of(one.shared); place != nullptr) {
            place->absorb(one);
        } else {
            one.next_in_bucket = nullptr;
            place = order_[size_++] = &one;
        }
    }
}

group*& snapshot::place_of(const situation& seen) noexcept {
    group** place = &buckets_[hash_of(seen, seen.trace.calls()) % buckets_.size()];
    while (*place != nullptr &&
           (fields_of((*place)->shared) != fields_of(seen) ||
            !std::ranges::equal((*place)->shared.trace.calls(), seen.trace.calls()))) {
        place = &(*place)->next_in_bucket;
    }
    return *place;
}

group* snapshot::add(const situation& seen, const individual& member) noexcept {
    group** place = buckets_.empty() ? nullptr : &place_of(seen);
    if (place == nullptr || (*place == nullptr && size_ == groups_.size())) {
        ++omitted_;
        return nullptr;
    }
    if (*place == nullptr) {
        *place = &groups_[size_++];
        (*place)->shared = seen;
    }
    (*place)->add(member);
    return *place;
}

} // namespace gort::detail
